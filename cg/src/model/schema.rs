//! The schema of an answer, from its type.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema};
use serde_json::Value;

/// With no `$schema`, which Claude Code refuses. The fields named in `without` are not on offer.
pub fn of<T: JsonSchema>(without: &'static [&'static str]) -> Value {
    let mut schema = plain::<T>(without);
    RecursiveTransform(|schema: &mut Schema| drop(schema.remove("description"))).transform(&mut schema);
    schema.into()
}

/// The same for a tool's arguments, each of which keeps its comment.
pub fn of_arguments<T: JsonSchema>() -> Value {
    plain::<T>(&[]).into()
}

fn plain<T: JsonSchema>(without: &'static [&'static str]) -> Schema {
    let plain = move |schema: &mut Schema| {
        for key in ["title", "default", "format", "minimum"] {
            schema.remove(key);
        }
        let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
        properties.retain(|name, _| !without.contains(&name.as_str()));
        schema.insert("additionalProperties".into(), false.into());
    };
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.with_transform(RecursiveTransform(plain)).into_generator().into_root_schema_for::<T>()
}

/// With no bound on a list's length, which Anthropic's structured output refuses.
pub fn unbounded(schema: &Value) -> Value {
    let mut schema = Schema::try_from(schema.clone()).unwrap_or_default();
    RecursiveTransform(|schema: &mut Schema| drop(schema.remove("maxItems"))).transform(&mut schema);
    schema.into()
}

/// With every field required, as OpenAI's servers demand.
pub fn strict(schema: &Value) -> Value {
    let mut require_all = RecursiveTransform(|schema: &mut Schema| {
        if let Some(Value::Object(properties)) = schema.get("properties") {
            schema.insert("required".into(), Vec::from_iter(properties.keys().cloned()).into());
        }
    });
    let mut schema = Schema::try_from(schema.clone()).unwrap_or_default();
    require_all.transform(&mut schema);
    schema.into()
}
