//! Gives a portable schema the root that every provider takes: an object with properties and no combinator.

use indexmap::{IndexMap, IndexSet};

use super::combine::{conjoin, schema_of};
use super::{Schema, elements};
use crate::Json;
use crate::model::ordered::{Value, json};

/// `None` if no object could meet the schema's type.
pub(super) fn as_object(mut schema: Schema) -> Option<Schema> {
    let shape = Shape::take(&mut schema)?;
    let mut root = schema_of("type", "object".into());
    let properties = shape.properties.into_iter().map(|(name, property)| (name, Value::Object(property)));
    root.insert("properties".into(), properties.collect());
    if !shape.required.is_empty() {
        root.insert("required".into(), shape.required.into_iter().collect());
    }
    root.extend(schema.into_iter().filter(|(keyword, _)| !matches!(keyword.as_str(), "type" | "enum" | "not")));
    if !shape.notes.is_empty() {
        let own = root.get("description").and_then(Value::as_str).map(str::to_owned);
        root.insert("description".into(), own.into_iter().chain(shape.notes).collect::<Vec<_>>().join(" ").into());
    }
    Some(root)
}

/// What a schema says of an object's properties, with its combinators folded in.
#[derive(Default)]
struct Shape {
    properties: IndexMap<String, Schema>,
    required: IndexSet<String>,
    /// No other property is allowed.
    is_closed: bool,
    /// The alternatives, in words, since the folded schema no longer tells them apart.
    notes: Vec<String>,
}

impl Shape {
    /// Takes the properties, `required` and the combinators out of `schema`.
    fn take(schema: &mut Schema) -> Option<Self> {
        if schema.get("type").is_some_and(|kind| kind != "object") {
            return None;
        }
        let is_closed =
            schema.get("additionalProperties") == Some(&json!(false)) && !schema.contains_key("patternProperties");
        let mut shape = Self { is_closed, ..Self::default() };
        if let Some(Value::Object(properties)) = schema.shift_remove("properties") {
            shape.properties.extend(properties.into_iter().filter_map(|(name, each)| Some((name, into_schema(each)?))));
        }
        let required = schema.shift_remove("required");
        shape.required.extend(elements(required.as_ref()).iter().filter_map(Value::as_str).map(str::to_owned));
        if let Some(branches) = take_branches(schema, "anyOf") {
            shape.add(Self::either(branches.into_iter().flatten().collect())?);
        }
        for part in take_branches(schema, "allOf").into_iter().flatten() {
            shape.add(part?);
        }
        Some(shape)
    }

    /// Demands `other` too, as `allOf` does.
    fn add(&mut self, other: Self) {
        for (name, property) in other.properties {
            let ours = self.properties.entry(name).or_default();
            let allows_anything = elements(property.get("anyOf")).contains(&json!({}));
            if ours.is_empty() || !allows_anything {
                conjoin(ours, property);
            }
        }
        self.required.extend(other.required);
        self.is_closed |= other.is_closed;
        self.notes.extend(other.notes);
    }

    /// Allows what any branch allows, as `anyOf` does. `None` if there is no branch.
    fn either(mut branches: Vec<Self>) -> Option<Self> {
        if branches.len() < 2 {
            return branches.pop();
        }
        let mut required = branches[0].required.clone();
        required.retain(|name| branches.iter().all(|branch| branch.required.contains(name)));
        let forms: IndexSet<_> = branches.iter().map(Self::form).collect();
        let forms: Vec<_> = forms.into_iter().collect();
        let note = (forms.len() > 1).then(|| format!("Give one of these sets of arguments: {}.", forms.join(" or ")));
        let open_branches = branches.iter().filter(|branch| !branch.is_closed).count();

        // For each name: its distinct schemas, and how many open branches have one.
        let mut variants: IndexMap<String, (IndexSet<Schema>, usize)> = IndexMap::new();
        for branch in branches {
            for (name, property) in branch.properties {
                let (schemas, declared) = variants.entry(name).or_default();
                schemas.insert(property);
                *declared += usize::from(!branch.is_closed);
            }
        }
        let properties = variants.into_iter().map(|(name, (mut schemas, declared))| {
            // An open branch that does not mention the name allows it any value.
            if declared < open_branches {
                schemas.insert(Schema::new());
            }
            (name, any_of(schemas))
        });
        Some(Self {
            properties: properties.collect(),
            required,
            is_closed: open_branches == 0,
            notes: note.into_iter().collect(),
        })
    }

    /// Such as `(kind = "circle", radius, optional colour)`.
    fn form(&self) -> String {
        let optional = self.properties.keys().filter(|name| !self.required.contains(*name));
        let describe = |name: &String| {
            let mark = if self.required.contains(name) { "" } else { "optional " };
            match elements(self.properties.get(name).and_then(|property| property.get("enum"))) {
                [only] => format!("{mark}{name} = {}", Json::of(only)),
                _ => format!("{mark}{name}"),
            }
        };
        format!("({})", self.required.iter().chain(optional).map(describe).collect::<Vec<_>>().join(", "))
    }
}

fn take_branches(schema: &mut Schema, keyword: &str) -> Option<Vec<Option<Shape>>> {
    let Value::Array(branches) = schema.shift_remove(keyword)? else { return None };
    Some(branches.into_iter().map(|branch| Shape::take(&mut into_schema(branch)?)).collect())
}

fn any_of(mut schemas: IndexSet<Schema>) -> Schema {
    match schemas.len() {
        1 => schemas.pop().unwrap_or_default(),
        _ => schema_of("anyOf", schemas.into_iter().map(Value::Object).collect()),
    }
}

fn into_schema(value: Value) -> Option<Schema> {
    if let Value::Object(schema) = value { Some(schema) } else { None }
}
