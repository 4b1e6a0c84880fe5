//! Seeded property tests.

use std::collections::HashSet;

use fastrand::Rng;

use super::*;

const TYPES: [&str; 6] = ["object", "array", "string", "integer", "boolean", "null"];
const PLAIN_NAMES: [&str; 3] = ["a", "b", "type"];
/// Each has a stand-in that `as_shown` knows.
const AWKWARD_NAMES: [&str; 3] = ["a", "$ref", "b[]"];

struct Generator {
    random: Rng,
    names: &'static [&'static str],
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn several<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.random.usize(1..=most)).map(|_| make(self)).collect()
    }

    fn by_name(&mut self, mut make: impl FnMut(&mut Self) -> Value) -> Value {
        self.several(3, |this| (this.pick(this.names), make(this))).into_iter().collect()
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.random.u8(..if depth == 0 { 1 } else { 3 }) {
            0 => {
                self.pick(&[json!(null), json!(true), json!(0), json!(2), json!(""), json!("ab"), json!([]), json!({})])
            }
            1 => self.several(3, |this| this.value(depth - 1)).into(),
            _ => self.by_name(|this| this.value(depth - 1)),
        }
    }

    /// A `$ref` is made only where `may_refer`, so that no cycle stays on one value, which would mean nothing.
    fn schema(&mut self, depth: usize, may_refer: bool) -> Value {
        if self.random.u8(..12) == 0 {
            return json!(self.random.u8(..4) > 0);
        }
        self.several(3, |this| this.keywords(depth, may_refer)).into_iter().flatten().collect()
    }

    fn keywords(&mut self, depth: usize, may_refer: bool) -> Vec<(&'static str, Value)> {
        let below = |this: &mut Self| this.schema(depth - 1, true);
        let beside = |this: &mut Self| this.schema(depth - 1, may_refer);
        let distinct = |mut all: Vec<&str>| {
            all.sort_unstable();
            all.dedup();
            json!(all)
        };
        vec![match self.random.u8(..if depth == 0 { 6 } else { 17 }) {
            0 if may_refer => ("$ref", json!(self.pick(&["#", "#/$defs/one", "#/$defs/two"]))),
            0 | 1 => ("type", json!(self.pick(&TYPES))),
            2 => ("type", distinct(self.several(3, |this| this.pick(&TYPES)))),
            3 => ("required", distinct(self.several(2, |this| this.pick(this.names)))),
            4 => (self.pick(&["minimum", "maxLength", "minItems", "maxProperties"]), json!(1)),
            5 => (self.pick(&["const", "enum"]), json!([self.value(1)])),
            6..=8 => ("properties", self.by_name(below)),
            9 | 10 => (self.pick(&["allOf", "anyOf", "oneOf"]), self.several(3, beside).into()),
            11 => (self.pick(&["additionalProperties", "unevaluatedProperties"]), below(self)),
            12 => (self.pick(&["items", "prefixItems"]), below(self)),
            13 => ("not", beside(self)),
            14 => return vec![("if", beside(self)), (self.pick(&["then", "else"]), beside(self))],
            15 => return vec![("contains", below(self)), ("maxContains", json!(1))],
            _ if self.random.bool() => ("patternProperties", json!({"^[a$]": below(self)})),
            _ => ("dependentSchemas", self.by_name(beside)),
        }]
        .into_iter()
        .map(|(keyword, value)| if keyword == "prefixItems" { (keyword, json!([value])) } else { (keyword, value) })
        .collect()
    }

    fn root(&mut self) -> Value {
        let mut root: Value = self.several(3, |this| this.keywords(3, false)).into_iter().flatten().collect();
        root["$defs"] = json!({"one": self.schema(2, false), "two": self.schema(1, false)});
        root
    }

    /// Puts an arbitrary value at an arbitrary place.
    fn damage(&mut self, target: &mut Value) {
        let inner = match target {
            _ if self.random.u8(..5) == 0 => None,
            Value::Object(members) => self.random.choice(members.values_mut()),
            Value::Array(elements) => self.random.choice(elements),
            _ => None,
        };
        match inner {
            Some(inner) => self.damage(inner),
            None => *target = self.value(2),
        }
    }
}

/// In the form that `jsonschema` takes.
fn plain(value: &Value) -> serde_json::Value {
    serde_json::to_value(value).unwrap()
}

fn assert_portable(schema: &Value) {
    let Some(keywords) = schema.as_object() else { panic!("{schema} is not an object") };
    assert!(!["$ref", "$defs", "oneOf", "const"].iter().any(|keyword| keywords.contains_key(*keyword)), "{schema}");
    assert!(!schema["type"].is_array() && (schema["type"] != "array" || schema["items"].is_object()), "{schema}");
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                for (name, property) in properties {
                    let is_legal = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
                    assert!(is_legal && (1..=64).contains(&name.len()), "{name}");
                    assert_portable(property);
                }
            }
            ("patternProperties" | "dependentSchemas", Value::Object(all)) => all.values().for_each(assert_portable),
            ("allOf" | "anyOf" | "prefixItems", Value::Array(all)) => all.iter().for_each(assert_portable),
            ("items" | "not" | "if" | "then" | "else" | "contains", _) | ("additionalProperties", Value::Object(_)) => {
                assert_portable(value);
            }
            _ => {}
        }
    }
}

#[test]
fn any_name_and_schema_give_a_legal_tool_or_a_reason() {
    const NAMES: [&str; 6] =
        ["a", "", "读", "写", "items", "a-name-that-goes-on-and-on-and-on-until-it-is-longer-than-any-provider-allows"];
    let mut offered = 0;
    for seed in 0..1000 {
        let mut generator = Generator { random: Rng::with_seed(seed), names: &NAMES };
        let mut schema = generator.root();
        (0..seed % 4).for_each(|_| generator.damage(&mut schema));
        let name: String = generator.several(80, |this| this.pick(&['a', '1', '_', '.', '"', '读'])).iter().collect();
        let name = crate::policy::model_name("", generator.pick(&["s", "1-s"]), &name);
        let format = generator.pick(&PROVIDERS);
        let Ok(definition) = define(format, &name, "", &schema.into()) else { continue };
        offered += 1;
        assert!(name.len() <= 64 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)));
        let repaired = value(&definition.schema());
        assert!(raw(definition.json.as_str()).as_str().contains(definition.schema().as_str()));
        assert!(repaired["type"] == "object" && repaired["properties"].is_object(), "seed {seed}");
        assert!(["anyOf", "allOf", "enum", "not"].iter().all(|key| repaired.get(key).is_none()), "seed {seed}");
        assert!(jsonschema::draft202012::meta::is_valid(&plain(&repaired)), "seed {seed}: {repaired}");
        assert_portable(&repaired);
    }
    assert!(offered > 800, "{offered}");
}

/// The arguments as a model would write them, given the stand-ins that `repaired` uses.
fn as_shown(arguments: &Value, repaired: &str) -> serde_json::Value {
    let renames = [(r#""$ref""#, r#""_ref""#), (r#""b[]""#, r#""b__""#)];
    let used = renames.into_iter().filter(|(_, shown)| repaired.contains(shown));
    raw(&used.fold(arguments.to_string(), |text, (original, shown)| text.replace(original, shown))).decode().unwrap()
}

#[test]
fn valid_arguments_stay_valid_under_the_repaired_schema() {
    let mut valid = 0;
    for seed in 0..1000 {
        let names = if seed % 2 == 0 { &PLAIN_NAMES } else { &AWKWARD_NAMES };
        let mut generator = Generator { random: Rng::with_seed(seed), names };
        let schema = generator.root();
        let original = jsonschema::validator_for(&plain(&schema)).unwrap();
        let samples = (0..30).map(|_| generator.by_name(|this| this.value(2)));
        let samples: Vec<_> = samples.filter(|sample| original.is_valid(&plain(sample))).collect();
        let Ok(definition) = define(Format::Anthropic, "t", "", &schema.clone().into()) else {
            assert!(samples.is_empty(), "seed {seed}: {schema} was withheld");
            continue;
        };
        let shown = definition.schema();
        let repaired = jsonschema::validator_for(&shown.decode().unwrap()).unwrap();
        for sample in samples {
            valid += 1;
            assert!(repaired.is_valid(&as_shown(&sample, shown.as_str())), "seed {seed}: {sample}\n{schema}\n{shown}");
            assert_eq!(definition.arguments(&sample.to_string()), Ok(sample.into()), "seed {seed}");
        }
    }
    assert!(valid > 5000, "{valid}");
}

fn response(format: Format, calls: Vec<[Value; 3]>) -> Value {
    let call = |[id, name, input]: [Value; 3]| match format {
        Format::OpenAi => json!({"id": id, "type": "function", "function": {"name": name, "arguments": input}}),
        Format::OpenAiResponses => json!({"type": "function_call", "call_id": id, "name": name, "arguments": input}),
        Format::Anthropic => json!({"type": "tool_use", "id": id, "name": name, "input": input}),
        _ => json!({"functionCall": {"id": id, "name": name, "args": input}}),
    };
    let calls: Value = calls.into_iter().map(call).collect();
    match format {
        Format::OpenAi => json!({"choices": [{"message": {"role": "assistant", "tool_calls": calls}}]}),
        Format::OpenAiResponses => json!({"output": calls}),
        Format::Anthropic => json!({"role": "assistant", "content": calls}),
        _ => json!({"candidates": [{"content": {"role": "model", "parts": calls}}]}),
    }
}

/// The value at `pointer` in each element of the first message's `list`, or in each message.
fn column(messages: &[Json], list: Option<&str>, pointer: &str) -> Vec<Value> {
    let rows = list.map_or(messages.to_vec(), |list| messages[0].get(list).unwrap().elements());
    rows.iter().map(|row| value(row).pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[test]
fn any_answer_gives_exactly_one_result_for_each_call() {
    for seed in 0..2000 {
        let mut generator = Generator { random: Rng::with_seed(seed), names: &PLAIN_NAMES };
        let format = generator.pick(&PROVIDERS);
        let sent = generator.several(5, |this| {
            let id = this.pick(&[json!("a"), json!("b"), json!(""), json!(null), json!(7)]);
            let arguments = [json!("{\"a\":"), json!("{}"), this.value(2)];
            [id, this.pick(&[json!("t"), json!(null)]), this.pick(&arguments)]
        });
        let count = sent.len();
        let mut response = response(format, sent);
        let turn = turn(format, &response.clone().into()).unwrap();
        let failure = ModelResult::failure("no");
        let results = result_messages(format, &turn.calls.iter().map(|call| (call, &failure)).collect::<Vec<_>>());
        let (list, id, arguments, answers) = match format {
            Format::OpenAi => {
                (Some("tool_calls"), "/id", "/function/arguments", column(&results, None, "/tool_call_id"))
            }
            Format::OpenAiResponses => (None, "/call_id", "/arguments", column(&results, None, "/call_id")),
            Format::Anthropic => (Some("content"), "/id", "/input", column(&results, Some("content"), "/tool_use_id")),
            _ => (
                Some("parts"),
                "/functionCall/id",
                "/functionCall/args",
                column(&results, Some("parts"), "/functionResponse/id"),
            ),
        };
        let usable =
            |ids: Vec<Value>| ids.into_iter().map(|id| Some(id.as_str()?.to_owned()).filter(|id| !id.is_empty()));
        let asked: Vec<_> = usable(column(&turn.replay, list, id)).collect();
        assert_eq!((asked.len(), &asked), (count, &usable(answers).collect()), "seed {seed}");
        let mut seen = HashSet::new();
        assert!(
            asked.iter().all(|id| id.as_ref().map_or(format == Format::Gemini, |id| seen.insert(id))),
            "seed {seed}"
        );
        for replayed in column(&turn.replay, list, arguments) {
            let is_taken = match format {
                Format::OpenAi | Format::OpenAiResponses => raw(replayed.as_str().unwrap()).is_object(),
                _ => replayed.is_object() || (format == Format::Gemini && replayed.is_null()),
            };
            assert!(is_taken, "seed {seed}: {replayed}");
        }

        generator.damage(&mut response);
        let replay = super::turn(format, &response.into()).map(|turn| turn.replay).unwrap_or_default();
        assert!(Json::parse(Json::array(&replay).as_str()).is_ok(), "seed {seed}");
    }
}
