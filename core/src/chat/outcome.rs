//! Turns a result or a failure into what the model is told, within the limits on text and images. Part of `Dispatch`.

use super::budget::fair_share;
use super::dispatch::Dispatch;
use super::order::HeldBack;
use crate::operation::{blocking, sized};
use crate::provider::{Image, ModelResult, Presenter};
use crate::{Error, Json, Result, ToolResult};

pub(super) const CANCELLED_BEFORE_IT_RAN: &str = "The user cancelled this call before it ran.";
pub(super) const AFTER_UNKNOWN_WRITE: &str = "This call did not run, because the outcome of an earlier call is unknown. \
    Check what that one did, and then send this one again if it is still right.";

/// Why a call has no result. The strings are for the model.
pub(super) enum Failure {
    /// Trust, the person or a limit did not let it run.
    Refused(String),
    /// The model can put it right.
    Mistake(String),
    Error(Error),
    HeldBack,
    Cancelled,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<HeldBack> for Failure {
    fn from(_: HeldBack) -> Self {
        Self::HeldBack
    }
}

/// Without the hint, which is for the app's people, and without the server's log.
pub(super) fn error_for_model(server: &str, error: &Error) -> String {
    let cause = error.cause_without_last_output();
    let sequel = if error.is_outcome_unknown() {
        " Its outcome is unknown: it may have run, so check before you repeat it."
    } else {
        ""
    };
    format!("The call to server `{server}` failed: {cause}.{sequel}")
}

pub(super) struct CallOutcome {
    pub(super) told: ModelResult,
    /// `None` for our own words, which are short and stay whole.
    pub(super) source: Option<ResultSource>,
    /// Whether the calls after it must not run.
    pub(super) holds_back: bool,
}

/// What `told` is made from, so that it can be made again with images or in less room.
#[derive(Clone)]
pub(super) struct ResultSource {
    pub(super) whole: ToolResult,
    preface: String,
    image_data: Vec<Json>,
    images: Vec<Result<Image, String>>,
}

impl CallOutcome {
    pub(super) fn failure(text: impl Into<String>) -> Self {
        Self { told: ModelResult::failure(text), source: None, holds_back: false }
    }
}

impl Dispatch {
    /// The result's images are only named, until [`show_images`](Self::show_images).
    pub(super) async fn outcome_of(&self, whole: ToolResult, preface: &str) -> Result<CallOutcome> {
        let source = ResultSource { whole, preface: preface.into(), image_data: Vec::new(), images: Vec::new() };
        let (told, image_data) = self.present(source.clone(), self.max_result_bytes).await?;
        Ok(CallOutcome { told, source: Some(ResultSource { image_data, ..source }), holds_back: false })
    }

    async fn present(&self, source: ResultSource, max_text_bytes: usize) -> Result<(ModelResult, Vec<Json>)> {
        let max_text_bytes = max_text_bytes.saturating_sub(source.preface.len());
        let presenter = Presenter { format: self.format, mask: self.chat.engine().pool.mask(), max_text_bytes };
        sized(source.whole.json().as_str().len(), move || {
            let (mut told, image_data) = presenter.present(&source.whole, &source.images);
            told.text.insert_str(0, &source.preface);
            (told, image_data)
        })
        .await
    }

    /// Fits the result's images into what the chat's provider takes. Call it in the model's order, so that the room
    /// for each does not depend on which call finished first.
    pub(super) async fn show_images(&self, outcome: &mut CallOutcome) -> Result<()> {
        let Some(source) = outcome.source.as_mut().filter(|source| !source.image_data.is_empty()) else {
            return Ok(());
        };
        for data in std::mem::take(&mut source.image_data) {
            let fitted = self.cancelled.run_until_cancelled(self.fit_image(data)).await;
            let fitted = fitted.unwrap_or_else(|| Err("the reply was cancelled".into()));
            if let Err(reason) = &fitted {
                tracing::debug!(reply = self.reply_id, reason, "an image is not shown to the model");
            }
            source.images.push(fitted);
        }
        outcome.told = self.present(source.clone(), self.max_result_bytes).await?.0;
        Ok(())
    }

    async fn fit_image(&self, data: Json) -> Result<Image, String> {
        let chat = self.chat.clone();
        let turn = self.chat.engine().image_turn.clone().lock_owned().await;
        let fit = move || {
            let _turn = turn;
            let mut sent = *chat.0.sent_images.lock();
            let image = sent.admit(chat.0.format, &data, chat.engine().options.max_image_bytes);
            *chat.0.sent_images.lock() = sent;
            Ok(image)
        };
        // A decoder that panics has met a damaged image.
        blocking(fit).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "the decoding of an image did not finish");
            Err("it could not be read".into())
        })
    }

    /// Cuts the tools' results to fit in `available`, and returns what is left of it.
    pub(super) async fn share_out(&self, outcomes: Vec<&mut CallOutcome>, available: usize) -> Result<usize> {
        let (results, failures): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(|outcome| outcome.source.is_some());
        let size = |outcome: &&mut CallOutcome| outcome.told.text.len();
        let available = available.saturating_sub(failures.iter().map(size).sum());
        let Some(share) = fair_share(results.iter().map(size), available) else {
            return Ok(available - results.iter().map(size).sum::<usize>());
        };
        tracing::debug!(reply = self.reply_id, share, "results are cut to fit the reply's limit");
        for CallOutcome { told, source, .. } in results {
            if told.text.len() > share
                && let Some(source) = source
            {
                *told = self.present(source.clone(), share).await?.0;
            }
        }
        Ok(0)
    }
}
