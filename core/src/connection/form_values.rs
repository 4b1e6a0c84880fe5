//! Checks a person's answer against the server's form, for `forms`.

use indexmap::IndexMap;

use crate::{Json, Object};

/// The values over the form's defaults. `Err` says why they are not an answer to it, and quotes none of them.
pub(super) fn filled_in(values: Option<Json>, schema: &Json) -> Result<Json, String> {
    let not_its_fields = "the answer is not an object of its fields";
    let fields = members(schema.get("properties").and_then(|properties| properties.object()));
    let given = members(Some(values.unwrap_or(Json::EMPTY_OBJECT).object().ok_or(not_its_fields)?));
    let mut content: IndexMap<_, _> =
        fields.iter().filter_map(|(key, field)| Some((key.clone(), field.get("default")?))).collect();
    for (key, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        let field = fields.get(&key).ok_or(not_its_fields)?;
        let value = of_type(value, field).ok_or_else(|| format!("`{key}` has the wrong type"))?;
        if !is_among_choices(&value, field) {
            return Err(format!("`{key}` is not one of its choices"));
        }
        content.insert(key, value);
    }
    let required = schema.get("required").map(|names| names.elements()).unwrap_or_default();
    // Nobody could fill in a field that the form does not have.
    match required.iter().map(Json::as_text).find(|key| fields.contains_key(key) && !content.contains_key(key)) {
        Some(key) => Err(format!("`{key}` is required")),
        None => Ok(Json::of(&content)),
    }
}

fn members(object: Option<Object>) -> IndexMap<String, Json> {
    object.iter().flat_map(Object::members).map(|(key, value)| (key.into_owned(), value)).collect()
}

/// A text field gives `"42"` for a number, whose meaning is plain.
fn of_type(value: Json, field: &Json) -> Option<Json> {
    let unquoted = || Json::parse(value.as_text().trim()).ok();
    let number = |value: &Json| value.decode::<f64>().ok();
    match field.get("type").map(|kind| kind.as_text()).as_deref() {
        Some("string") => value.is_string().then_some(value),
        Some("array") => value.is_array().then_some(value),
        Some("boolean") => unquoted().filter(|value| matches!(value.as_str(), "true" | "false")),
        Some("number") => unquoted().filter(|value| number(value).is_some()),
        Some("integer") => unquoted().filter(|value| number(value).is_some_and(|number| number.fract() == 0.0)),
        _ => Some(value),
    }
}

fn is_among_choices(value: &Json, field: &Json) -> bool {
    if value.is_array() {
        let Some(choices) = field.get("items").as_ref().and_then(choices_of) else { return true };
        return value.elements().iter().all(|element| is_one_of(element, &choices));
    }
    !value.is_string() || choices_of(field).is_none_or(|choices| is_one_of(value, &choices))
}

fn choices_of(field: &Json) -> Option<Vec<Json>> {
    let titled = |key| field.get(key)?.elements().iter().map(|choice| choice.get("const")).collect();
    field.get("enum").map(|choices| choices.elements()).or_else(|| titled("oneOf")).or_else(|| titled("anyOf"))
}

/// One text can be written in several ways in JSON.
fn is_one_of(value: &Json, choices: &[Json]) -> bool {
    choices.iter().any(|choice| choice.is_string() == value.is_string() && choice.as_text() == value.as_text())
}
