//! Time limits and cancellation.

use serde_json::json;
use toolberth::{ErrorKind, Message};

use super::{EVERY_WAY, assert_error, assert_works, serve, under_way};
use crate::support::advance;

#[tokio::test]
async fn the_server_hears_of_a_cancellation_and_its_late_answer_is_ignored() {
    for way in EVERY_WAY {
        let (server, host) = serve(way);
        let call = under_way(&host, "late", json!({})).await;
        call.cancel();
        let error = call.await.unwrap_err();
        assert!(error.kind() == ErrorKind::Cancelled && error.may_have_run(), "{error:?}");
        server.sees("cancelled late").await;
        assert_works(&host).await;
    }
}

#[tokio::test]
async fn the_server_hears_of_a_timeout_and_keeps_its_connection() {
    for way in EVERY_WAY {
        let (server, host) = serve(way);
        let call = under_way(&host, "hang", json!({})).await;
        advance(61.0).await;
        assert_error(&call.await.unwrap_err(), ErrorKind::Timeout, "`call_timeout`");
        server.sees("cancelled hang").await;
        assert_works(&host).await;
        assert_eq!((server.count("call hang"), server.count("request tools/list")), (1, 1));
    }
}

#[tokio::test]
async fn progress_extends_a_call_up_to_the_total_limit() {
    for way in EVERY_WAY {
        let (server, host) = serve(way);
        let call = under_way(&host, "endless_progress", json!({ "ms": 2 })).await;
        for _ in 0..11 {
            advance(50.0).await;
            while let Some(message) = call.next_blocking(Some(std::time::Duration::ZERO)) {
                assert!(matches!(message, Message::Update(_)), "{message:?}");
            }
            assert!(matches!(call.next().await, Message::Update(_)));
        }
        advance(51.0).await;
        assert_error(&call.await.unwrap_err(), ErrorKind::Timeout, "`max_call_time`");
        server.sees("cancelled endless_progress").await;
    }
}
