//! Subscriptions last from `subscribe` to `unsubscribe`, whatever comes between.

use serde_json::json;
use toolberth::{ErrorKind, State};

use crate::support::*;

const URI: &str = "fixture://greeting";

#[tokio::test]
async fn a_subscription_is_renewed_after_a_restart_and_a_suspension() {
    for (era, line) in [("modern", "listen"), ("legacy", "subscribe")] {
        let fixture = Fixture::good(&format!("--era {era}"));
        let host = open(declaring([fixture.row("a")]));
        let subscriptions = || fixture.lines(line).iter().filter(|line| line.contains(URI)).count();
        for _ in 0..2 {
            host.subscribe("a", URI).await.unwrap();
        }
        eventually("the server listens", || subscriptions() == 1).await;
        host.call("a", "crash", json!({})).await.unwrap_err();
        pid_of(&host, "a").await;
        eventually("it subscribes again", || subscriptions() == 2).await;
        [true, false].into_iter().for_each(|suspended| host.set_suspended(suspended).unwrap());
        eventually("it subscribes by itself", || subscriptions() == 3).await;

        host.set_suspended(true).unwrap();
        host.unsubscribe("a", URI).await.unwrap();
        host.set_suspended(false).unwrap();
        assert_eq!(status_of(&host, "a").state, State::Stopped);
    }
}

#[tokio::test]
async fn one_that_is_cancelled_or_times_out_is_taken_back() {
    for is_cancelled in [true, false] {
        let fixture = Fixture::raw("--fault ignore=resources/subscribe");
        let host = open(declaring([fixture.row("a")]));
        let subscribing = host.subscribe("a", URI);
        fixture.sees("request resources/subscribe").await;
        if is_cancelled {
            subscribing.cancel()
        } else {
            advance(61.0).await
        }
        assert_eq!(
            subscribing.await.unwrap_err().kind(),
            if is_cancelled { ErrorKind::Cancelled } else { ErrorKind::Timeout }
        );
        fixture.sees("request resources/unsubscribe").await;
        advance(1300.0).await;
        reaches(&host, "a", State::Stopped).await;
    }
}
