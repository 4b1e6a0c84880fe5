//! Under any sequence of answers, edits, restarts and changed tools, a call reaches a server exactly when an answer
//! or a setting in force covers it, and with the arguments that its prompt showed.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use serde_json::{Value, json};
use toolberth::{
    Answer, Chat, ChatOptions, Format, Host, HostOptions, Message, Mode, Question, ServerRow, Start, Trust, Update,
};

use crate::support::*;

const SERVERS: [&str; 2] = ["a", "b"];
const TOOLS: [&str; 3] = ["read", "write", "wipe"];
const TRUSTS: [Trust; 5] = [Trust::Ask, Trust::Ask, Trust::Ask, Trust::Always, Trust::Never];

/// One server, and what the rules say is in force for it. None of this is read from the host.
#[derive(Default)]
struct Expected {
    trust: Trust,
    /// That of the pattern `w*`.
    tool_trust: Option<Trust>,
    address: u8,
    /// The version of each tool's description.
    tools: HashMap<&'static str, u8>,
    /// Each with the address that it was given for, and its tool if it has one.
    grants: HashSet<(u8, Option<&'static str>)>,
    stored_for_address: u8,
    always: HashMap<&'static str, u8>,
    always_tool: HashMap<&'static str, u8>,
}

impl Expected {
    /// `Ask` if nothing covers the call.
    fn verdict(&self, tool: &'static str) -> Trust {
        let own = self.tool_trust.filter(|_| tool.starts_with('w'));
        let is_stored = |answers: &HashMap<_, _>| {
            self.stored_for_address == self.address && answers.get(tool) == self.tools.get(tool)
        };
        let for_tool = self.grants.contains(&(self.address, Some(tool))) || is_stored(&self.always_tool);
        let for_server = self.grants.contains(&(self.address, None)) || is_stored(&self.always);
        match own.unwrap_or(self.trust) {
            _ if self.trust == Trust::Never || !self.tools.contains_key(tool) => Trust::Never,
            Trust::Ask if for_tool || for_server && own.is_none() => Trust::Always,
            trust => trust,
        }
    }

    fn hear(&mut self, answer: &Answer, tool: &'static str) {
        if matches!(answer, Answer::Always | Answer::AlwaysTool) && self.stored_for_address != self.address {
            self.forget_stored();
            self.stored_for_address = self.address;
        }
        match answer {
            Answer::ChatTool => _ = self.grants.insert((self.address, Some(tool))),
            Answer::Chat => _ = self.grants.insert((self.address, None)),
            Answer::AlwaysTool => _ = self.always_tool.insert(tool, self.tools[tool]),
            Answer::Always => self.always.clone_from(&self.tools),
            _ => {}
        }
    }

    fn forget_stored(&mut self) {
        self.always.clear();
        self.always_tool.clear();
    }

    fn listing(&self) -> Value {
        let schema = json!({ "properties": { "n": { "type": "integer" } } });
        self.tools
            .iter()
            .map(|(name, version)| json!({ "name": name, "description": format!("v{version}"), "inputSchema": schema }))
            .collect()
    }
}

struct World {
    random: Rng,
    options: HostOptions,
    host: Host,
    chat: Chat,
    fixtures: Vec<Fixture>,
    expected: Vec<Expected>,
    /// How many calls were asked about, ran unasked, and did not run.
    counts: [usize; 3],
}

fn new_chat(host: &Host, state: Option<toolberth::Json>) -> Chat {
    host.chat(ChatOptions { approver: true, state, ..ChatOptions::new(Format::OpenAi).mode(Mode::Auto) }).unwrap()
}

impl World {
    async fn new(seed: u64, home: &std::path::Path) -> Self {
        let options = HostOptions { start: Start::OnCall, ..at_home(home) };
        let host = switched_on(options.clone()).await;
        let expected = SERVERS.map(|_| Expected { tools: [("read", 0), ("write", 0)].into(), ..Expected::default() });
        let fixtures = expected.iter().map(|server| Fixture::listing(&server.listing())).collect();
        let (random, chat) = (Rng::with_seed(seed), new_chat(&host, None));
        let mut world = Self { random, options, host, chat, fixtures, expected: expected.into(), counts: [0; 3] };
        for server in 0..SERVERS.len() {
            world.save(server).await;
        }
        world
    }

    /// With a new key each time, which must not matter.
    async fn save(&mut self, server: usize) {
        let Expected { trust, tool_trust, address, .. } = self.expected[server];
        let row =
            with_env(self.fixtures[server].row(SERVERS[server]), "API_URL", &format!("https://example.com/{address}"));
        let row = with_env(row, "API_KEY", &format!("key-{}", self.random.u32(..)));
        let tool_trust = tool_trust.map(|trust| ("w*".into(), trust)).into_iter().collect();
        self.host.save_server(ServerRow { id: Some(SERVERS[server].into()), trust, tool_trust, ..row }).await.unwrap();
    }

    async fn change_something(&mut self) {
        let server = self.random.usize(..SERVERS.len());
        let expected = &mut self.expected[server];
        let before = (expected.trust, expected.tool_trust);
        match self.random.u8(..8) {
            0 => expected.trust = self.random.choice(TRUSTS).unwrap(),
            1 => expected.tool_trust = self.random.choice(TRUSTS).filter(|_| self.random.bool()),
            2 => expected.address = self.random.u8(..2),
            3 | 4 => {
                expected.tools.insert(self.random.choice(TOOLS).unwrap(), self.random.u8(..2));
                self.fixtures[server].relist(&expected.listing());
            }
            5 => {
                self.host.revoke_answer(SERVERS[server]).await.unwrap();
                return expected.forget_stored();
            }
            restart => {
                let state = Some(self.chat.state()).filter(|_| self.random.bool());
                if restart == 6 {
                    self.host.shutdown().await.unwrap();
                    self.host = open(self.options.clone());
                }
                self.chat = new_chat(&self.host, state);
                return self.expected.iter_mut().for_each(|expected| expected.grants.clear());
            }
        }
        if before != (expected.trust, expected.tool_trust) {
            expected.forget_stored();
            expected.grants.clear();
        }
        self.save(server).await;
    }

    async fn round(&mut self, first_number: usize) {
        let mut pick = |number| (self.random.usize(..SERVERS.len()), self.random.choice(TOOLS).unwrap(), number);
        let made: Vec<_> = (first_number..first_number + 3).map(&mut pick).collect();
        let names: Vec<_> = made.iter().map(|(server, tool, _)| format!("{}__{tool}", SERVERS[*server])).collect();
        // In quotes, so that what is shown and sent differs from what the model wrote.
        let arguments = made.iter().map(|(.., number)| json!({ "n": number.to_string() }));
        let before: Vec<_> = self.fixtures.iter().map(|fixture| fixture.count("call")).collect();
        let reply = self.chat.reply("hi").await.unwrap();
        let round = reply.run(calls(&names.iter().map(String::as_str).zip(arguments).collect::<Vec<_>>()));

        let mut arrivals = vec![Vec::new(); SERVERS.len()];
        for (server, tool, number) in made {
            let (sent, verdict) = (format!(r#"{{"n":{number}}}"#), self.expected[server].verdict(tool));
            let mut runs = verdict == Trust::Always;
            if verdict == Trust::Ask {
                let prompt = next_prompt(&round).await;
                let Question::Approval { tool: asked, arguments, .. } = &prompt.question else { panic!("{prompt:?}") };
                assert_eq!((&*prompt.server, &**asked, arguments.as_str()), (SERVERS[server], tool, &*sent));
                use Answer::*;
                let answer = self
                    .random
                    .choice([Once, Once, ChatTool, Chat, AlwaysTool, Always, Deny, Dismiss, Accept(None)])
                    .unwrap();
                runs = matches!(answer, Once | ChatTool | Chat | AlwaysTool | Always);
                self.expected[server].hear(&answer, tool);
                self.host.answer(prompt.id, answer).unwrap();
            }
            arrivals[server].extend(runs.then(|| format!("{tool} {sent}")));
            self.counts[verdict as usize] += 1;
        }
        while let Message::Update(update) = round.next().await {
            assert!(!matches!(update, Update::Prompt(_)), "it asks although it is covered: {update:?}");
        }
        for ((fixture, before), expected) in self.fixtures.iter().zip(before).zip(arrivals) {
            assert_eq!(fixture.lines("call")[before..], expected);
        }
    }
}

#[tokio::test]
async fn a_call_reaches_a_server_exactly_when_something_in_force_covers_it() {
    let mut counts = [0; 3];
    for seed in 0..8 {
        println!("seed {seed}");
        let home = new_home();
        let mut world = World::new(seed, home.path()).await;
        for step in 0..50 {
            world.round(3 * step).await;
            world.change_something().await;
        }
        world.host.shutdown().await.unwrap();
        counts.iter_mut().zip(world.counts).for_each(|(all, more)| *all += more);
    }
    assert!(counts.iter().all(|count| *count > 200), "every kind of verdict must be tried often: {counts:?}");
}

#[tokio::test]
async fn an_answer_outlasts_a_new_credential_and_no_other_change() {
    let (home, fixture) = (new_home(), Fixture::good(""));
    let host = switched_on(at_home(home.path())).await;
    for (key, before, after, asks_again) in [
        ("API_KEY", "key-12345", "key-67890", false),
        ("DSN", "Password=abc12345;Server=test", "Password=def67890;Server=test", false),
        ("DSN", "Password=abc12345;Server=test", "Password=abc12345;Server=prod", true),
        ("DSN", "password=abc12345 host=test", "password=abc12345 host=prod", true),
        ("START", "TOKEN=abc12345 serve /notes", "TOKEN=abc12345 serve /", true),
        ("REQUIRE_AUTH", "true", "false", true),
        ("GOOGLE_APPLICATION_CREDENTIALS", "sandbox.json", "production.json", true),
    ] {
        let person = Approver::saying([Answer::Always, Answer::Always]);
        for value in [before, after] {
            let row = ServerRow { id: Some("a".into()), ..with_env(fixture.row("a"), key, value) };
            host.save_server(row).await.unwrap();
            run(&person.chat(&host).reply("hi").await.unwrap(), &[("a__pid", json!({}))]).await;
        }
        assert_eq!(person.prompts().len(), 1 + usize::from(asks_again), "{after}");
        host.remove_server("a").await.unwrap();
    }
}
