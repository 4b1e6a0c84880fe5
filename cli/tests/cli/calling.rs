//! Listing and calling tools.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use insta::assert_snapshot;
use serde_json::json;

use crate::shell::Shell;

#[test]
fn arguments_are_json_stdin_or_pairs() {
    assert_snapshot!(Shell::with_fixtures().run(r#"
        toolberth call fx add a=1 b=2.5
        toolberth call fx echo text=007
        toolberth call fx echo '{"text": "a=b"}' --json
        echo '{"n": 123456789012345678901234567890}' | toolberth call raw arguments -
        toolberth call fx progress steps=3
        toolberth call fx echo '{"text": '
        toolberth call fx echo hello
    "#), @r#"
    $ toolberth call fx add a=1 b=2.5
    {"sum":3.5}
    $ toolberth call fx echo text=007
    007
    $ toolberth call fx echo '{"text": "a=b"}' --json
    {"resultType":"complete","content":[{"type":"text","text":"a=b"}]}
    $ echo '{"n": 123456789012345678901234567890}' | toolberth call raw arguments -
    {"n": 123456789012345678901234567890}
    $ toolberth call fx progress steps=3
    done
    $ toolberth call fx echo '{"text": '
    ! error: the arguments cannot be read: not valid JSON: EOF while parsing a value at line 1 column 9
    ! hint: Give KEY=VALUE pairs, one JSON object such as '{"a": 1}', or - to read one from stdin.
    [2]
    $ toolberth call fx echo hello
    ! error: argument 1 has no `=`
    ! hint: Give KEY=VALUE pairs, one JSON object such as '{"a": 1}', or - to read one from stdin.
    [2]
    "#);
}

#[test]
fn pairs_are_typed_by_the_schema() {
    let shell = Shell::new();
    let properties = json!({
        "text": { "type": "string" },
        "count": { "anyOf": [{ "type": "integer" }, { "type": "null" }] },
        "on": { "$ref": "#/$defs/flag" },
        "level": { "enum": [1, 2] },
        "tags": { "type": "array", "items": { "type": "string" } },
        "filter": { "type": "object" },
        "any": {},
    });
    let flag = json!({ "anyOf": [{ "type": "boolean" }, { "$ref": "#/$defs/flag" }] });
    let schema = json!({ "type": "object", "properties": properties, "required": ["text"], "$defs": { "flag": flag } });
    let tools = json!([{ "name": "find", "description": "Finds things.\nAt length.", "inputSchema": schema }]);
    shell.write("tools.json", &tools.to_string());
    shell.run("toolberth add s -- raw-server --tools ~/tools.json");
    assert_snapshot!(shell.run(r#"
        toolberth tools s
        toolberth call s find text=true count=3 on=false level=2 tags=1 'filter={"a":1}' any=1.10
        toolberth call s find text= count=null tags=a tags=b=c any=words
        toolberth call s find 'tags=["a", "b"]'
        toolberth call s find count=1.5
        toolberth call s find text=a text=b
        toolberth call s find txet=a
    "#), @r#"
    $ toolberth tools s
    TOOL  DESCRIPTION (ARGUMENTS)
    find  Finds things. (text, count?, on?, level?, tags?, filter?, any?)
    ! A model gets 1 tool: about 105 tokens in each request.
    $ toolberth call s find text=true count=3 on=false level=2 tags=1 'filter={"a":1}' any=1.10
    {"text":"true","count":3,"on":false,"level":2,"tags":["1"],"filter":{"a":1},"any":1.10}
    $ toolberth call s find text= count=null tags=a tags=b=c any=words
    {"text":"","count":null,"tags":["a","b=c"],"any":"words"}
    $ toolberth call s find 'tags=["a", "b"]'
    {"tags":["a", "b"]}
    $ toolberth call s find count=1.5
    ! error: `count` takes one value of type integer or null
    ! hint: Write anything but a string as in JSON, such as 3, true, [1, 2] or {"a": 1}.
    [2]
    $ toolberth call s find text=a text=b
    ! error: `text` takes one value of type string
    ! hint: Write anything but a string as in JSON, such as 3, true, [1, 2] or {"a": 1}.
    [2]
    $ toolberth call s find txet=a
    ! error: `find` has no argument `txet`
    ! hint: It takes `text`, `count`, `on`, `level`, `tags`, `filter`, `any`.
    [2]
    "#);
}

#[test]
fn exit_codes_tell_a_tools_error_misuse_and_failure_apart() {
    assert_snapshot!(Shell::with_fixtures().run("
        toolberth call fx fail
        toolberth call fx ecoh text=a
        toolberth call rwa echo
        toolberth call raw error
        toolberth call fx crash
        toolberth call fx crash --json 2>&1 | cut -d, -f1
    "), @r#"
    $ toolberth call fx fail
    the tool failed
    ! `fail` reported an error.
    [1]
    $ toolberth call fx ecoh text=a
    ! error: there is no tool `ecoh`
    ! hint: Did you mean `echo`?
    [2]
    $ toolberth call rwa echo
    ! error: there is no server `rwa`
    ! hint: There are: `fx`, `raw`.
    [2]
    $ toolberth call raw error
    ! error: server `raw`: it answered with error -32603: it went wrong
    ! note: The call may have run and was not repeated.
    [3]
    $ toolberth call fx crash
    ! error: server `fx`: it exited (exit status: 3). Its last output:
    !     crashing on request
    ! note: The call may have run and was not repeated.
    ! hint: Run its command in a terminal to see why, and check its arguments and environment.
    [3]
    $ toolberth call fx crash --json 2>&1 | cut -d, -f1
    {"error":{"kind":"disconnected"
    "#);
}

#[test]
fn an_image_is_saved_and_never_printed() {
    assert_snapshot!(Shell::with_fixtures().run(r#"
        toolberth call fx image
        toolberth call fx image --output pixel.png && head -c 4 pixel.png | tail -c 3 && echo
        toolberth call raw reply -o a.bin 'raw={"content":[{"type":"audio","data":"YQo="},{"type":"resource","resource":{"blob":"Ygo"}}]}'
        cat a.bin a-2.bin
        toolberth call fx echo text=kept --output none.png
    "#), @r#"
    $ toolberth call fx image
    ! note: The result has binary data (image/png). Save it with `--output FILE`.
    $ toolberth call fx image --output pixel.png && head -c 4 pixel.png | tail -c 3 && echo
    PNG
    ! Saved 69 bytes to pixel.png.
    $ toolberth call raw reply -o a.bin 'raw={"content":[{"type":"audio","data":"YQo="},{"type":"resource","resource":{"blob":"Ygo"}}]}'
    ! Saved 2 bytes to a.bin.
    ! Saved 2 bytes to a-2.bin.
    $ cat a.bin a-2.bin
    a
    b
    $ toolberth call fx echo text=kept --output none.png
    kept
    ! error: the call ran, but its result has no image, audio or file for none.png
    [3]
    "#);
}

#[test]
fn control_characters_are_spelled_out() {
    let shell = Shell::with_fixtures();
    let text = "a\u{1b}[2Jb\u{9b}c\rd\u{202e}";
    shell.write("arguments.json", &json!({ "text": text, "message": text }).to_string());
    shell.write("tools.json", &json!([{ "name": "x\u{7}", "description": text }]).to_string());
    shell.run("toolberth add odd -- raw-server --tools ~/tools.json");
    let transcript = shell.run(
        "
        toolberth call raw echo - < ~/arguments.json
        toolberth call raw echo - --json < ~/arguments.json
        toolberth call raw error - < ~/arguments.json
        toolberth tools odd
    ",
    );
    assert!(!transcript.contains(|character: char| character.is_control() && character != '\n'));
    assert_snapshot!(transcript, @r#"
    $ toolberth call raw echo - < ~/arguments.json
    a\u001b[2Jb\u009bc\u000dd\u202e
    $ toolberth call raw echo - --json < ~/arguments.json
    {"content":[{"type":"text","text":"a\u001b[2Jb\u009bc\rd\u202e"}]}
    $ toolberth call raw error - < ~/arguments.json
    ! error: server `raw`: it answered with error -32603: a\u001b[2Jb\u009bc\u000dd\u202e
    ! note: The call may have run and was not repeated.
    [3]
    $ toolberth tools odd
    TOOL     DESCRIPTION (ARGUMENTS)
    x\u0007  a\u001b[2Jb\u009bc d\u202e
    ! A model gets 1 tool: about 29 tokens in each request.
    "#);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let shell = Shell::with_fixtures();
    let mut call = shell.command("exec toolberth call fx big bytes=4000000");
    let mut call = call.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    call.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = call.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn ctrl_c_cancels_the_call_at_the_server() {
    let shell = Shell::with_fixtures();
    let call = shell.command("exec toolberth call fx hang").stderr(Stdio::piped()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while !shell.read("journal").contains("call hang") {
        assert!(Instant::now() < deadline, "the call never arrived");
        std::thread::sleep(Duration::from_millis(10));
    }
    Command::new("/bin/sh").args(["-c", &format!("kill -INT {}", call.id())]).status().unwrap();
    let output = call.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert_snapshot!(String::from_utf8(output.stderr).unwrap(), @"Cancelled. The call may have run.");
    assert!(shell.read("journal").contains("cancelled hang"));
}

#[test]
fn tools_shows_what_a_model_gets_and_what_that_costs() {
    let shell = Shell::new();
    let only = |tools: &[&str]| json!({ "command": "fixture-server", "enabled_tools": tools });
    let servers = json!({ "one": only(&["echo"]), "two": only(&["pid", "cwd"]), "gone": { "command": "false", "enabled": false } });
    shell.write("project/servers.json", &servers.to_string());
    assert_snapshot!(shell.run("
        toolberth --config servers.json tools
        toolberth --config servers.json tools --json --refresh
        toolberth --config servers.json tools one --format anthropic
        toolberth --config servers.json tools --format gemini
        toolberth --config servers.json tools gone --format openai
    "), @r#"
    $ toolberth --config servers.json tools
    NAME  TOOLS  TOKENS
    one   1      ~37
    two   2      ~58
    ! About 95 tokens in each request. See a server's tools with `toolberth tools NAME`.
    $ toolberth --config servers.json tools --json --refresh
    {"servers":[{"name":"one","cost":{"tool_count":1,"bytes":146,"tokens":37},"error":null},{"name":"two","cost":{"tool_count":2,"bytes":230,"tokens":58},"error":null}]}
    $ toolberth --config servers.json tools one --format anthropic
    [{"name":"one__echo","description":"Returns the text.","input_schema":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}}]
    $ toolberth --config servers.json tools --format gemini
    [{"functionDeclarations":[{"name":"one__echo","description":"Returns the text.","parametersJsonSchema":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}},{"name":"two__cwd","description":"Returns the working directory.","parametersJsonSchema":{"type":"object","properties":{}}},{"name":"two__pid","description":"Returns the server's process id.","parametersJsonSchema":{"type":"object","properties":{}}}]}]
    $ toolberth --config servers.json tools gone --format openai
    []
    ! note: Server `gone`: it is switched off. Turn it on with `toolberth enable gone`.
    [3]
    "#);
}

#[test]
fn verbose_says_what_happens_and_twice_shows_the_wire() {
    let shell = Shell::with_fixtures();
    let once = shell.run("toolberth -v call fx echo text=personal");
    assert!(once.contains("\npersonal\n! ") && once.contains("! info pool: ") && !once.contains("wire"), "{once}");
    let twice = shell.run("toolberth call fx echo text=personal -vv");
    assert_eq!(twice.lines().filter(|line| line.starts_with("! debug wire: ") && line.contains("personal")).count(), 2);
}
