//! The messages of `process`.

messages! {
    "process";
    no_working_folder(path) -> Connect: "its working folder {path} does not exist",
        "Create the folder or correct `cwd`.";
    command_not_executable(command) -> Connect: "the command `{command}` was not found, or is not executable";
    command_not_found(command, folders) -> Connect: "the command `{command}` was not found in {folders}";
    move_arguments(): "`command` is the program alone; put its arguments in `args`.";
    install_command(): "Install it, or set `command` to its full path.";
    could_not_run(program, reason) -> Connect: "could not run {program}: {reason}",
        "Check that it runs in a terminal; a script needs the interpreter that its first line names.";
    shell_not_run(shell, reason) -> Connect: "the login shell {shell} could not be run: {reason}";
    shell_too_slow(shell, seconds) -> Connect: "the login shell {shell} did not answer within {seconds} s";
    shell_gave_nothing(shell) -> Connect: "the login shell {shell} ended without an answer";
    command_needs_shell(command, cause): "the command `{command}` is not in the usual folders, and {cause}";
    retry_or_give_path(): "Try again, or set `command` to its full path.";
    out_of_resources(reason) -> Connect: "could not start a process: {reason}",
        "Run fewer servers at once, or raise the limits on open files and processes.";
}
