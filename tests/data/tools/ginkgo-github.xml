<?xml version="1.0" encoding="UTF-8"?>
  <testsuites tests="6" disabled="0" errors="1" failures="3" time="0.052652038">
      <testsuite name="Till Suite" package="/src/shop/till" tests="6" disabled="0" skipped="0" errors="1" failures="3" time="0.052652038" timestamp="2026-12-26T11:38:27">
          <properties>
              <property name="SuiteSucceeded" value="false"></property>
              <property name="SuiteHasProgrammaticFocus" value="false"></property>
              <property name="SpecialSuiteFailureReason" value=""></property>
              <property name="SuiteLabels" value="[]"></property>
              <property name="SuiteSemVerConstraints" value="[]"></property>
              <property name="SuiteComponentSemVerConstraints" value="[]"></property>
              <property name="RandomSeed" value="1798285107"></property>
              <property name="RandomizeAllSpecs" value="false"></property>
              <property name="LabelFilter" value=""></property>
              <property name="SemVerFilter" value=""></property>
              <property name="FocusStrings" value=""></property>
              <property name="SkipStrings" value=""></property>
              <property name="FocusFiles" value=""></property>
              <property name="SkipFiles" value=""></property>
              <property name="FailOnPending" value="false"></property>
              <property name="FailOnEmpty" value="false"></property>
              <property name="FailFast" value="false"></property>
              <property name="FlakeAttempts" value="0"></property>
              <property name="DryRun" value="false"></property>
              <property name="ParallelTotal" value="1"></property>
              <property name="OutputInterceptorMode" value=""></property>
          </properties>
          <testcase name="[It] Till opens [shop]" classname="Till Suite" status="passed" time="0.000109906">
              <system-err>&gt; Enter [It] opens - /src/shop/till/till_test.go:21 @ 12/26/26 11:38:27.166&#xA;STEP: turning the key - /src/shop/till/till_test.go:21 @ 12/26/26 11:38:27.166&#xA;&lt; Exit [It] opens - /src/shop/till/till_test.go:21 @ 12/26/26 11:38:27.166 (0s)&#xA;</system-err>
          </testcase>
          <testcase name="[It] Till counts coins [shop, slow]" classname="Till Suite" status="failed" time="0.000242184">
              <failure message="Expected&#xA;    &lt;int&gt;: 2&#xA;to equal&#xA;    &lt;int&gt;: 3" type="failed">[FAILED] Expected&#xA;    &lt;int&gt;: 2&#xA;to equal&#xA;    &lt;int&gt;: 3&#xA;In [It] at: /src/shop/till/till_test.go:29 @ 12/26/26 11:38:27.167&#xA;</failure>
              <system-err>&gt; Enter [It] counts coins - /src/shop/till/till_test.go:23 @ 12/26/26 11:38:27.166&#xA;STEP: emptying the drawer - /src/shop/till/till_test.go:24 @ 12/26/26 11:38:27.166&#xA;retrying after error: etcdserver: request timed out&#xA;STEP: counting - /src/shop/till/till_test.go:27 @ 12/26/26 11:38:27.166&#xA;coins - /src/shop/till/till_test.go:28 @ 12/26/26 11:38:27.166&#xA;  2&#xA;[FAILED] Expected&#xA;    &lt;int&gt;: 2&#xA;to equal&#xA;    &lt;int&gt;: 3&#xA;In [It] at: /src/shop/till/till_test.go:29 @ 12/26/26 11:38:27.167&#xA;&lt; Exit [It] counts coins - /src/shop/till/till_test.go:23 @ 12/26/26 11:38:27.167 (0s)&#xA;</system-err>
              <properties>
                  <property name="coins" value="2"></property>
              </properties>
          </testcase>
          <testcase name="[It] Till prints a receipt [shop]" classname="Till Suite" status="passed" time="0.000318358">
              <system-err>&gt; Enter [It] prints a receipt - /src/shop/till/till_test.go:33 @ 12/26/26 11:38:27.167&#xA;STEP: feeding paper - /src/shop/till/till_test.go:34 @ 12/26/26 11:38:27.167&#xA;[FAILED] Failure recorded during attempt 1:&#xA;Unexpected error:&#xA;    &lt;*errors.errorString | 0x9d77a1205e0&gt;: &#xA;    paper jam&#xA;    {s: &#34;paper jam&#34;}&#xA;occurred&#xA;In [It] at: /src/shop/till/till_test.go:36 @ 12/26/26 11:38:27.167&#xA;&lt; Exit [It] prints a receipt - /src/shop/till/till_test.go:33 @ 12/26/26 11:38:27.167 (0s)&#xA;&#xA;Attempt #1 Failed.  Retrying ↺ @ 12/26/26 11:38:27.167&#xA;&#xA;&gt; Enter [It] prints a receipt - /src/shop/till/till_test.go:33 @ 12/26/26 11:38:27.167&#xA;STEP: feeding paper - /src/shop/till/till_test.go:34 @ 12/26/26 11:38:27.167&#xA;[FAILED] Failure recorded during attempt 2:&#xA;Unexpected error:&#xA;    &lt;*errors.errorString | 0x9d77a1206e0&gt;: &#xA;    paper jam&#xA;    {s: &#34;paper jam&#34;}&#xA;occurred&#xA;In [It] at: /src/shop/till/till_test.go:36 @ 12/26/26 11:38:27.167&#xA;&lt; Exit [It] prints a receipt - /src/shop/till/till_test.go:33 @ 12/26/26 11:38:27.167 (0s)&#xA;&#xA;Attempt #2 Failed.  Retrying ↺ @ 12/26/26 11:38:27.167&#xA;&#xA;&gt; Enter [It] prints a receipt - /src/shop/till/till_test.go:33 @ 12/26/26 11:38:27.167&#xA;STEP: feeding paper - /src/shop/till/till_test.go:34 @ 12/26/26 11:38:27.167&#xA;&lt; Exit [It] prints a receipt - /src/shop/till/till_test.go:33 @ 12/26/26 11:38:27.167 (0s)&#xA;</system-err>
          </testcase>
          <testcase name="[It] Till gives change [shop]" classname="Till Suite" status="panicked" time="4.9363e-05">
              <error message="assignment to entry in nil map" type="panicked">[PANICKED] Test Panicked&#xA;In [It] at: /usr/local/go/src/internal/runtime/maps/runtime_fast64.go:198 @ 12/26/26 11:38:27.167&#xA;&#xA;assignment to entry in nil map&#xA;&#xA;Full Stack Trace&#xA;  example.com/shop/till.init.func1.4()&#xA;  &#x9;/src/shop/till/till_test.go:41 +0x25&#xA;</error>
              <system-err>&gt; Enter [It] gives change - /src/shop/till/till_test.go:41 @ 12/26/26 11:38:27.167&#xA;[PANICKED] Test Panicked&#xA;In [It] at: /usr/local/go/src/internal/runtime/maps/runtime_fast64.go:198 @ 12/26/26 11:38:27.167&#xA;&#xA;assignment to entry in nil map&#xA;&#xA;Full Stack Trace&#xA;  example.com/shop/till.init.func1.4()&#xA;  &#x9;/src/shop/till/till_test.go:41 +0x25&#xA;&lt; Exit [It] gives change - /src/shop/till/till_test.go:41 @ 12/26/26 11:38:27.167 (0s)&#xA;</system-err>
          </testcase>
          <testcase name="[It] Till waits for the bank [shop]" classname="Till Suite" status="timedout" time="0.05074475">
              <failure message="A spec timeout occurred" type="timedout">[TIMEDOUT] A spec timeout occurred&#xA;In [It] at: /src/shop/till/till_test.go:44 @ 12/26/26 11:38:27.217&#xA;&#xA;This is the Progress Report generated when the spec timeout occurred:&#xA;  Till waits for the bank (Spec Runtime: 50ms)&#xA;    /src/shop/till/till_test.go:44&#xA;    In [It] (Node Runtime: 50ms)&#xA;      /src/shop/till/till_test.go:44&#xA;      At [By Step] dialling (Step Runtime: 50ms)&#xA;        /src/shop/till/till_test.go:44&#xA;&#xA;      Spec Goroutine&#xA;      goroutine 15 [chan receive]&#xA;      &gt; example.com/shop/till.init.func1.5({0xa824f0, 0x9d77a0f1650})&#xA;          /src/shop/till/till_test.go:44&#xA;            | }&#xA;            | if on(&#34;hang&#34;) {&#xA;            &gt; &#x9;It(&#34;waits for the bank&#34;, func(ctx SpecContext) { By(&#34;dialling&#34;); &lt;-ctx.Done() }, SpecTimeout(50*time.Millisecond))&#xA;            | }&#xA;            | if on(&#34;twice&#34;) {&#xA;        github.com/onsi/ginkgo/v2/internal.(*Suite).runNode.func3()&#xA;          /go/pkg/mod/github.com/onsi/ginkgo/v2@v2.37.0/internal/suite.go:1244&#xA;        github.com/onsi/ginkgo/v2/internal.(*Suite).runNode in goroutine 6&#xA;          /go/pkg/mod/github.com/onsi/ginkgo/v2@v2.37.0/internal/suite.go:1209&#xA;</failure>
              <system-err>&gt; Enter [It] waits for the bank - /src/shop/till/till_test.go:44 @ 12/26/26 11:38:27.167&#xA;STEP: dialling - /src/shop/till/till_test.go:44 @ 12/26/26 11:38:27.167&#xA;[TIMEDOUT] A spec timeout occurred&#xA;In [It] at: /src/shop/till/till_test.go:44 @ 12/26/26 11:38:27.217&#xA;&#xA;This is the Progress Report generated when the spec timeout occurred:&#xA;  Till waits for the bank (Spec Runtime: 50ms)&#xA;    /src/shop/till/till_test.go:44&#xA;    In [It] (Node Runtime: 50ms)&#xA;      /src/shop/till/till_test.go:44&#xA;      At [By Step] dialling (Step Runtime: 50ms)&#xA;        /src/shop/till/till_test.go:44&#xA;&#xA;      Spec Goroutine&#xA;      goroutine 15 [chan receive]&#xA;      &gt; example.com/shop/till.init.func1.5({0xa824f0, 0x9d77a0f1650})&#xA;          /src/shop/till/till_test.go:44&#xA;            | }&#xA;            | if on(&#34;hang&#34;) {&#xA;            &gt; &#x9;It(&#34;waits for the bank&#34;, func(ctx SpecContext) { By(&#34;dialling&#34;); &lt;-ctx.Done() }, SpecTimeout(50*time.Millisecond))&#xA;            | }&#xA;            | if on(&#34;twice&#34;) {&#xA;        github.com/onsi/ginkgo/v2/internal.(*Suite).runNode.func3()&#xA;          /go/pkg/mod/github.com/onsi/ginkgo/v2@v2.37.0/internal/suite.go:1244&#xA;        github.com/onsi/ginkgo/v2/internal.(*Suite).runNode in goroutine 6&#xA;          /go/pkg/mod/github.com/onsi/ginkgo/v2@v2.37.0/internal/suite.go:1209&#xA;&lt; Exit [It] waits for the bank - /src/shop/till/till_test.go:44 @ 12/26/26 11:38:27.218 (51ms)&#xA;</system-err>
          </testcase>
          <testcase name="[It] Till locks up [shop]" classname="Till Suite" status="failed" time="0.00037895">
              <failure message="etcdserver: request timed out" type="failed">[FAILED] etcdserver: request timed out&#xA;In [It] at: /src/shop/till/till_test.go:47 @ 12/26/26 11:38:27.218&#xA;&#xA;There were additional failures detected after the initial failure. These are visible in the timeline&#xA;</failure>
              <system-err>&gt; Enter [It] locks up - /src/shop/till/till_test.go:47 @ 12/26/26 11:38:27.218&#xA;[FAILED] etcdserver: request timed out&#xA;In [It] at: /src/shop/till/till_test.go:47 @ 12/26/26 11:38:27.218&#xA;&lt; Exit [It] locks up - /src/shop/till/till_test.go:47 @ 12/26/26 11:38:27.218 (0s)&#xA;&gt; Enter [DeferCleanup (Each)] Till - /src/shop/till/till_test.go:47 @ 12/26/26 11:38:27.218&#xA;[FAILED] the key is lost&#xA;In [DeferCleanup (Each)] at: /src/shop/till/till_test.go:47 @ 12/26/26 11:38:27.219&#xA;&lt; Exit [DeferCleanup (Each)] Till - /src/shop/till/till_test.go:47 @ 12/26/26 11:38:27.219 (0s)&#xA;</system-err>
          </testcase>
      </testsuite>
  </testsuites>