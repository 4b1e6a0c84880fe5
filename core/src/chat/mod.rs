//! The model's side of a host: which tools a message gets, and what becomes of the calls that come back.

mod attempt;
mod budget;
mod conversation;
mod dispatch;
mod framework;
mod gate;
mod gather;
mod ledger;
mod notice;
mod offer;
mod options;
mod order;
mod outcome;
mod pin;
mod reply;
mod round;
mod selection;
mod state;

pub use conversation::Chat;
pub use framework::ChatTool;
pub use notice::{Notice, NoticeKind};
pub use options::{ChatOptions, ReplyOptions};
pub use reply::Reply;
pub use round::{AppResult, Call};
pub use selection::Mention;
