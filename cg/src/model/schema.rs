//! The schema of an answer, from its type.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

/// In the strict form that OpenAI's servers demand, and with no `$schema`, which Claude Code refuses. The fields named
/// in `without` are not on offer.
pub fn of<T: JsonSchema>(without: &'static [&'static str]) -> Value {
    let strict = move |schema: &mut Schema| {
        for key in ["title", "description", "default", "format", "minimum"] {
            schema.remove(key);
        }
        let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
        properties.retain(|name, _| !without.contains(&name.as_str()));
        let names: Vec<_> = properties.keys().cloned().collect();
        schema.insert("required".into(), names.into());
        schema.insert("additionalProperties".into(), false.into());
    };
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.with_transform(RecursiveTransform(strict)).into_generator().into_root_schema_for::<T>().into()
}
