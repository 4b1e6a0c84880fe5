//! Many calls to many servers, under seeded kills, edits, failures, cancellations and switch flips.
//!
//! `soak RAW_SERVER --seed N --servers N --calls N --seconds N` spreads the calls over that time, and takes longer if
//! the machine is too slow. It panics at the first promise that is broken.

#[cfg(unix)]
mod disturb;
#[cfg(unix)]
mod fleet;
#[cfg(unix)]
mod machine;
#[cfg(unix)]
mod run;

#[cfg(unix)]
fn main() -> Result<(), pico_args::Error> {
    let mut flags = pico_args::Arguments::from_env();
    if let Some(home) = flags.opt_value_from_str::<_, std::path::PathBuf>("--write")? {
        disturb::write_until_killed(&home);
    }
    run::run(&run::Plan {
        seed: flags.value_from_str("--seed")?,
        servers: flags.value_from_str("--servers")?,
        calls: flags.value_from_str("--calls")?,
        duration: std::time::Duration::from_secs(flags.value_from_str("--seconds")?),
        program: flags.free_from_str()?,
    });
    Ok(())
}

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("the soak needs Unix")
}
