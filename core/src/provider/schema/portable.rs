//! Rewrites a schema of any draft as well-formed 2020-12 without references, `oneOf` or lists of types.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::combine::{ANNOTATIONS, conjoin, give_items, schema_of, split_types};
use super::names::{Renames, is_legal, stand_ins};
use super::references::References;
use super::{DEEPEST, Schema, elements, members};
use crate::model::ordered::{Value, json};

const TYPES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];

/// Expands references down to `reach` levels of the arguments. `None` if that takes more than `budget` bytes.
pub(super) fn rewrite(root: &Value, reach: usize, budget: usize) -> Option<(Schema, Renames)> {
    let pass = |renames: &Renames| {
        let mut rewriter = Rewriter {
            references: References::new(root),
            is_old_draft: root["$schema"].as_str().is_some_and(|draft| draft.contains("/draft-0")),
            stand_ins: renames.iter().map(|(shown, original)| (original.clone(), shown.clone())).collect(),
            reach,
            budget,
            open: Vec::new(),
            path: Vec::new(),
            names: IndexSet::new(),
            loosened: 0,
        };
        Some((rewriter.schema(root)?, rewriter.names))
    };
    let (schema, names) = pass(&Renames::new())?;
    // A stand-in must differ from every other name, so it can be chosen only after a whole pass.
    let renames = stand_ins(&names);
    Some((if renames.is_empty() { schema } else { pass(&renames)?.0 }, renames))
}

/// Its methods give `None` once the budget is spent.
struct Rewriter<'a> {
    references: References<'a>,
    /// Up to draft 7, the keywords beside a `$ref` do not count.
    is_old_draft: bool,
    stand_ins: HashMap<String, String>,
    reach: usize,
    budget: usize,
    /// The schemas being rewritten, each with the length of `path` at its start.
    open: Vec<(&'a Value, usize)>,
    /// The way from the arguments to the value being described.
    path: Vec<&'a str>,
    names: IndexSet<&'a str>,
    /// Counts the changes that allow more than the original. Under a negation they would allow less.
    loosened: usize,
}

impl<'a> Rewriter<'a> {
    fn schema(&mut self, source: &'a Value) -> Option<Schema> {
        self.spend(2)?;
        match source {
            Value::Object(keywords) if self.open.len() < DEEPEST => {
                self.open.push((source, self.path.len()));
                let schema = self.keywords(source, keywords);
                self.open.pop();
                schema
            }
            Value::Bool(true) => Some(Schema::new()),
            Value::Bool(false) => Some(schema_of("not", json!({}))),
            _ => Some(self.outline(source, None)),
        }
    }

    fn keywords(&mut self, source: &'a Value, keywords: &'a Schema) -> Option<Schema> {
        let mut schema = Schema::new();
        let mut also = Vec::new();
        let only_describes = self.is_old_draft && keywords.contains_key("$ref");
        for (keyword, value) in keywords {
            self.spend(keyword.len())?;
            if !only_describes || keyword == "$ref" || ANNOTATIONS.contains(&keyword.as_str()) {
                self.keyword(source, keyword, value, &mut schema, &mut also)?;
            }
        }
        if !only_describes && let Some(kinds) = source["type"].as_array() {
            self.spend(kinds.len())?;
            let known: IndexSet<_> = kinds.iter().map(|kind| kind.as_str().filter(|k| TYPES.contains(k))).collect();
            match known.into_iter().collect::<Option<Vec<_>>>().as_deref() {
                None | Some([]) => self.loosened += 1,
                Some([only]) => schema.extend(schema_of("type", json!(only))),
                Some(several) => split_types(&mut schema, several),
            }
        }
        for other in also {
            conjoin(&mut schema, other);
        }
        give_items(&mut schema);
        Some(schema)
    }

    /// Writes one keyword into `schema`, or into `also` as a further schema that the value must meet.
    fn keyword(
        &mut self,
        source: &'a Value,
        keyword: &'a str,
        value: &'a Value,
        schema: &mut Schema,
        also: &mut Vec<Schema>,
    ) -> Option<()> {
        if self.must_drop(source, keyword, value) {
            self.loosened += 1;
            return Some(());
        }
        let mut put = |keyword: &str, value: Value| drop(schema.insert(keyword.to_owned(), value));
        match (keyword, value) {
            ("type", Value::String(kind)) if TYPES.contains(&kind.as_str()) => put(keyword, value.clone()),
            ("properties", Value::Object(properties)) => {
                let mut rewritten = Schema::with_capacity(properties.len());
                for (name, property) in properties {
                    rewritten.insert(self.name(name)?, self.below(name, property)?);
                }
                put(keyword, rewritten.into());
            }
            ("required", Value::Array(names)) => put(keyword, self.name_list(names)?),
            ("additionalProperties", Value::Bool(_)) => put(keyword, value.clone()),
            ("additionalProperties" | "propertyNames", _) => put(keyword, self.below("*", value)?),
            ("patternProperties", Value::Object(patterns)) => {
                let mut rewritten = Schema::new();
                for (pattern, property) in patterns {
                    self.spend(pattern.len())?;
                    rewritten.insert(pattern.clone(), self.below("*", property)?);
                }
                put(keyword, rewritten.into());
            }
            ("items" | "prefixItems", Value::Array(tuple)) if !tuple.is_empty() => {
                put("prefixItems", tuple.iter().map(|item| self.below("[]", item)).collect::<Option<_>>()?);
            }
            ("items", Value::Object(_) | Value::Bool(_)) => put(keyword, self.below("[]", value)?),
            ("additionalItems", _) if source["items"].is_array() => put("items", self.below("[]", value)?),
            ("contains", _) => {
                let before = self.loosened;
                put(keyword, self.below("[]", value)?);
                let limits =
                    if self.loosened == before { &["minContains", "maxContains"][..] } else { &["minContains"] };
                for limit in limits.iter().filter(|limit| source[limit].is_u64()) {
                    put(limit, source[limit].clone());
                }
            }
            ("$ref", _) => also.push(self.reference(source)?),
            ("allOf", Value::Array(all)) => {
                also.extend(all.iter().map(|x| self.schema(x)).collect::<Option<Vec<_>>>()?)
            }
            ("anyOf" | "oneOf", Value::Array(branches)) if !branches.is_empty() => {
                self.loosened += usize::from(keyword == "oneOf");
                let branches = branches.iter().map(|branch| self.schema(branch).map(Value::Object));
                also.push(schema_of("anyOf", branches.collect::<Option<_>>()?));
            }
            ("not", _) => {
                if let Some(negated) = self.exactly(value)? {
                    put(keyword, negated);
                }
            }
            ("if", _) => {
                if let Some(condition) = self.exactly(value)? {
                    put(keyword, condition);
                    for outcome in ["then", "else"].into_iter().filter(|outcome| source.get(outcome).is_some()) {
                        put(outcome, self.schema(&source[outcome])?.into());
                    }
                }
            }
            ("dependencies" | "dependentRequired" | "dependentSchemas", Value::Object(_)) => {
                also.extend(self.dependencies(value)?);
            }
            // Ollama keeps `enum` and loses `const`.
            ("const", _) => also.push(schema_of("enum", json!([self.copy(value)?]))),
            ("example", _) if source.get("examples").is_none() => put("examples", json!([self.copy(value)?])),
            // Draft 4 marks a bound as exclusive with a flag.
            ("minimum", Value::Number(_)) if source["exclusiveMinimum"] == true => {
                put("exclusiveMinimum", value.clone())
            }
            ("maximum", Value::Number(_)) if source["exclusiveMaximum"] == true => {
                put("exclusiveMaximum", value.clone())
            }
            _ if is_plain(keyword, value) => put(keyword, self.copy(value)?),
            ("type", Value::Array(_)) | ("then" | "else" | "minContains" | "maxContains", _) => {}
            _ => self.loosened += 1,
        }
        Some(())
    }

    /// Whether the keyword has a pattern that a provider refuses, or would be matched against stand-ins for names.
    fn must_drop(&self, source: &Value, keyword: &str, value: &Value) -> bool {
        let has_stand_ins = !self.stand_ins.is_empty();
        let has_foreign_key = || members(source.get("patternProperties")).any(|(key, _)| is_foreign_pattern(key));
        match keyword {
            "pattern" => value.as_str().is_some_and(is_foreign_pattern),
            "propertyNames" => has_stand_ins,
            "patternProperties" | "additionalProperties" => {
                source.get("patternProperties").is_some() && (has_stand_ins || has_foreign_key())
            }
            "const" | "enum" | "default" | "examples" => has_stand_ins && has_illegal_key(value),
            _ => false,
        }
    }

    fn reference(&mut self, source: &'a Value) -> Option<Schema> {
        self.spend(source["$ref"].as_str().map_or(0, str::len))?;
        let Some(target) = self.references.target(source) else { return Some(self.outline(&Value::Null, None)) };
        if let Some((_, start)) = self.open.iter().find(|(open, _)| std::ptr::eq(*open, target)) {
            let shown = |step: &&'a str| self.stand_ins.get(*step).map_or(*step, String::as_str);
            let place: Vec<_> = ["arguments"].into_iter().chain(self.path[..*start].iter().map(shown)).collect();
            let note = format!("Recursive: has the same schema as `{}`.", place.join(".").replace(".[]", "[]"));
            self.spend(note.len())?;
            let mut outline = self.outline(target, Some(note));
            // A description beside the `$ref` would win over the note.
            if source.get("description").is_some()
                && let Some(note) = outline.shift_remove("description")
            {
                outline.insert("title".into(), note);
            }
            return Some(outline);
        }
        if self.path.len() > self.reach { Some(self.outline(target, None)) } else { self.schema(target) }
    }

    /// Stands in for a schema that is not written out.
    fn outline(&mut self, source: &Value, description: Option<String>) -> Schema {
        self.loosened += 1;
        let counts = !(self.is_old_draft && source.get("$ref").is_some());
        let kind = source["type"].as_str().filter(|kind| counts && TYPES.contains(kind));
        let mut outline: Schema = kind.map(|kind| schema_of("type", kind.into())).unwrap_or_default();
        if let Some(description) = description {
            outline.insert("description".into(), description.into());
        }
        give_items(&mut outline);
        outline
    }

    /// Rewrites the schema of a member or element.
    fn below(&mut self, step: &'a str, source: &'a Value) -> Option<Value> {
        self.path.push(step);
        let schema = self.schema(source);
        self.path.pop();
        schema.map(Value::Object)
    }

    /// Rewrites a condition, which must be left out unless it means just what it did.
    fn exactly(&mut self, source: &'a Value) -> Option<Option<Value>> {
        let before = self.loosened;
        let schema = self.schema(source)?;
        Some((self.loosened == before).then(|| schema.into()))
    }

    fn dependencies(&mut self, source: &'a Value) -> Option<Vec<Schema>> {
        let (mut lists, mut schemas) = (Schema::new(), Schema::new());
        for (name, needs) in members(Some(source)) {
            match needs {
                Value::Array(names) => lists.insert(self.name(name)?, self.name_list(names)?),
                _ => schemas.insert(self.name(name)?, self.schema(needs)?.into()),
            };
        }
        let both = [("dependentRequired", lists), ("dependentSchemas", schemas)].into_iter();
        Some(both.filter(|(_, all)| !all.is_empty()).map(|(keyword, all)| schema_of(keyword, all.into())).collect())
    }

    fn name(&mut self, name: &'a str) -> Option<String> {
        self.spend(name.len())?;
        self.names.insert(name);
        Some(self.stand_ins.get(name).map_or(name, String::as_str).to_owned())
    }

    fn name_list(&mut self, names: &'a [Value]) -> Option<Value> {
        self.spend(names.len())?;
        let distinct: IndexSet<_> = names.iter().filter_map(Value::as_str).collect();
        distinct.into_iter().map(|name| self.name(name)).collect()
    }

    fn copy(&mut self, value: &Value) -> Option<Value> {
        self.spend(weight(value))?;
        Some(value.clone())
    }

    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(bytes)?;
        Some(())
    }
}

/// Whether this is a well-formed keyword that holds no schema. Providers refuse malformed ones.
fn is_plain(keyword: &str, value: &Value) -> bool {
    match keyword {
        "title" | "description" | "format" | "pattern" | "contentEncoding" | "contentMediaType" => value.is_string(),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        "multipleOf" => value.as_f64().is_some_and(|number| number > 0.0),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => value.is_u64(),
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => value.is_boolean(),
        "enum" | "examples" => !elements(Some(value)).is_empty(),
        "default" => true,
        _ => false,
    }
}

/// OpenAI refuses a pattern with a Unicode class, such as `\p{L}`.
fn is_foreign_pattern(pattern: &str) -> bool {
    pattern.contains("\\p") || pattern.contains("\\P")
}

/// Roughly the length of the value's text, and never more.
fn weight(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len(),
        Value::Array(elements) => elements.iter().map(weight).sum(),
        Value::Object(members) => members.iter().map(|(key, value)| key.len() + weight(value)).sum(),
        _ => 0,
    }
}

fn has_illegal_key(value: &Value) -> bool {
    elements(Some(value)).iter().any(has_illegal_key)
        || members(Some(value)).any(|(key, value)| !is_legal(key) || has_illegal_key(value))
}
