//! Another process on the same `home`. It takes host options as JSON. Each input line is a tool or `login`.

use toolberth::{Answer, Host, Json, Prompt, Question};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::open(serde_json::from_str(&std::env::args().nth(1).ok_or("usage: sign-in-app OPTIONS")?)?)?;
    println!("open");
    for tool in std::io::stdin().lines() {
        let outcome = match &*tool? {
            "login" => host.login("notes").on_prompt(show_address).wait().map(|()| "signed in".to_owned()),
            tool => host.call("notes", tool, Json::NULL).wait().map(|result| result.text()),
        };
        match outcome {
            Ok(text) => println!("{text}"),
            Err(error) => println!("{:?}: {error}", error.kind()),
        }
    }
    host.close();
    Ok(())
}

async fn show_address(prompt: Prompt) -> Answer {
    let Question::SignIn { url } = prompt.question else { return Answer::Decline };
    println!("{url}");
    Answer::Accept(None)
}
