# Its count is the number of lines that arrived.
id: e2e.counted
severity: warning
summary: Counted lines
match:
  - "this line is counted"
examples:
  match:
    - log: this line is counted
  no_match:
    - this line is not
