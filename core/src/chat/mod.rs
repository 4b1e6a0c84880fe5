//! The model's side of a host: which tools a message gets, and what becomes of the calls that come back.

mod app_result;
mod attempt;
mod budget;
mod call;
mod conversation;
mod dispatch;
mod framework;
mod gate;
mod gather;
mod ledger;
mod mention;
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

pub use app_result::AppResult;
pub use call::Call;
pub use conversation::Chat;
pub use framework::ChatTool;
pub use mention::Mention;
pub use notice::{Notice, NoticeKind};
pub use options::{ChatOptions, ReplyOptions};
pub use reply::Reply;
