//! Opening the host, and running one command on it.

mod add;
mod call;
mod check;
mod edit;
mod import;
mod list;
mod sign_in;
mod tools;

use clap::CommandFactory;
use serde::Serialize;
use toolberth::{Host, HostOptions, Operation, StoredServer};

use crate::args::{Cli, Command, Global};
use crate::glossary::translated;
use crate::outcome::{Outcome, Stop};
use crate::output;

/// What every command has.
struct Context<'a> {
    host: Host,
    global: &'a Global,
}

pub fn run(command: Command, global: &Global) -> Outcome {
    if let Command::Completions { shell } = command {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "toolberth", &mut script);
        return output::raw(&script);
    }
    let only_reads = matches!(
        command,
        Command::List | Command::Tools(_) | Command::Call(_) | Command::Test { .. } | Command::Doctor
    );
    if global.config.is_some() && !only_reads {
        return Err(Stop::misuse(
            "this command changes settings, and with `--config` nothing is stored",
            "Edit the file itself, or run `toolberth import FILE` and leave out `--config`.",
        ));
    }
    // Ending a watch takes Linux longer than all the rest of a command that starts no server.
    let watch = matches!(
        command,
        Command::Tools(_) | Command::Call(_) | Command::Test { .. } | Command::Doctor | Command::Login { .. }
    );
    let context = Context { host: Host::open(HostOptions { watch, ..options(global)? })?, global };
    let outcome = context.run(command);
    context.host.close();
    outcome
}

fn options(global: &Global) -> Outcome<HostOptions> {
    let (home, config) = (global.home.clone(), global.config.clone());
    // The person at the terminal can run any program already.
    let mut options = HostOptions { home, config, allow_commands: true, ..HostOptions::default() };
    options.trace_wire = global.verbose > 1;
    if let Some(timeout) = global.timeout {
        (options.connect_timeout, options.call_timeout) = (timeout, timeout);
    }
    // Nobody is waiting for a model, so a list is better late than short.
    options.warm_timeout = options.connect_timeout;
    if options.config.is_none() {
        let named = std::env::var_os("TOOLBERTH_HOME").filter(|home| !home.is_empty()).map(Into::into);
        let home = options.home.take().or(named).or_else(|| Some(dirs::config_dir()?.join(&options.app_name)));
        options.home = Some(home.ok_or_else(|| Stop::misuse("you have no config folder", "Give `--home DIR`."))?);
        options.secret_store = global.secret_store;
    }
    Ok(options)
}

impl Context<'_> {
    fn run(&self, command: Command) -> Outcome {
        // This process has no earlier settings to go on with, so it would report an empty list.
        if let Some(error) = self.host.status()?.settings_error.filter(|_| self.has_no_servers()) {
            return Err(error.into());
        }
        match command {
            Command::Add(add) => self.add(*add),
            Command::Import(import) => self.import(import),
            Command::List => self.list(),
            Command::Tools(tools) => self.tools(&tools),
            Command::Call(call) => self.call(&call),
            Command::Test { name } => self.test(&name),
            Command::Doctor => self.doctor(),
            Command::Login { name, no_browser } => self.login(&name, no_browser),
            Command::Logout { name } => self.logout(&name),
            Command::Secret { name, key } => self.secret(&name, &key),
            Command::Enable { name } => self.switch(name.as_deref(), true),
            Command::Disable { name } => self.switch(name.as_deref(), false),
            Command::Trust { name, level } => self.trust(&name, level),
            Command::Remove { name } => self.remove(&name),
            Command::Completions { .. } => unreachable!("it needs no host"),
        }
    }

    fn has_no_servers(&self) -> bool {
        self.host.status().is_ok_and(|status| status.servers.is_empty())
    }

    fn say_if_empty(&self) {
        if self.has_no_servers() {
            output::say(
                "There are no servers yet. Bring yours with `toolberth import`, or see `toolberth add --help`.",
            );
        }
    }

    /// Ends a command that changed something.
    fn done(&self, sentence: String, json: &impl Serialize) -> Outcome {
        output::say(sentence);
        if self.global.json { output::json(json) } else { Ok(()) }
    }

    /// Waits for a change to a row, and names what still keeps it from running.
    fn save(&self, change: Operation<StoredServer>, sentence: impl FnOnce(&str) -> String) -> Outcome {
        let saved = change.wait()?;
        let name = saved.row.name.as_deref().unwrap_or_default();
        self.done(sentence(name), &saved)?;
        for problem in &saved.problems {
            output::note(&translated(Some(&problem.code), &problem.message, Some(name)));
        }
        Ok(())
    }

    /// Whoever creates the settings by adding a server means to use it. A switch that was set is left alone.
    fn adding<T>(&self, add: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        let path = self.host.settings_path().unwrap_or_default();
        let existed = path.exists();
        let outcome = add();
        if !existed && path.exists() && !self.has_no_servers() {
            self.host.set_enabled(true).wait()?;
            output::say(format!("Created {} and turned the master switch on.", path.display()));
        } else if outcome.is_ok() {
            self.note_if_off()?;
        }
        outcome
    }

    fn note_if_off(&self) -> Outcome {
        if !self.host.status()?.enabled && !self.has_no_servers() {
            output::note("The master switch is off, so no server runs. Turn it on with `toolberth enable`.");
        }
        Ok(())
    }
}
