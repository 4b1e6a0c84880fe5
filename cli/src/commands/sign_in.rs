//! `login` and `logout`

use toolberth::{Prompt, Question, Update};

use super::Context;
use crate::outcome::Outcome;
use crate::{input, output, waiting};

impl Context<'_> {
    pub(super) fn login(&self, name: &str, no_browser: bool) -> Outcome {
        waiting::wait_with(&format!("Signing in to {name}"), self.host.login(name), |update| {
            if let Update::Prompt(Prompt { question: Question::SignIn { url }, .. }) = update {
                output::say(format!("To sign in, open this address:\n{}", output::line(&url)));
                if !no_browser && input::is_interactive() {
                    // The address is on the screen if there is no browser.
                    _ = open::that_detached(&url);
                }
            }
        })??;
        self.done(format!("Signed in to `{name}`."), &output::object!("name": name, "signed_in": true))
    }

    pub(super) fn logout(&self, name: &str) -> Outcome {
        waiting::wait(&format!("Signing out of {name}"), self.host.logout(name))??;
        self.done(format!("Signed out of `{name}`."), &output::object!("name": name, "signed_in": false))
    }
}
