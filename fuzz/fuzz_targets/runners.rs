//! Any lines pass through the runners' memories, which tell the same if they are stored and loaded after each block.
#![no_main]

use flakewatch_fuzz::assemble;
use flakewatch_parsers::{Block, Content, Failure, Grammars, Memories, News, Report};

fn news_of(block: Block) -> Option<News<()>> {
    let Block { content, start: position, evidence, .. } = block;
    match content {
        Content::Mark(runner, mark) => Some(News::Mark(runner, mark)),
        Content::Failure(failure) => {
            // The detector uses these up, so no memory hears of them.
            let failure = Failure { observed: None, crash: None, ..*failure };
            Some(News::Failure(Box::new(Report { failure, position, time: None, evidence, matches: () })))
        }
        _ => None,
    }
}

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let (mut kept, mut reloaded) = (Memories::default(), Memories::default());
    for news in assemble(&String::from_utf8_lossy(log), |_| Grammars::ALL).into_iter().filter_map(news_of) {
        assert_eq!(kept.hear(news.clone()), reloaded.hear(news));
        let stored = serde_json::to_string(&reloaded).expect("a memory can be stored");
        reloaded = serde_json::from_str(&stored).expect("its own state can be read");
    }
    assert_eq!(kept.give_up(), reloaded.give_up());
});
