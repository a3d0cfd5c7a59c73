//! The tools' reference page.

use playcrew_studio::rights::Reach;
use serde_json::Value as Json;

use crate::{Tool, ToolSet, all};

const INTRODUCTION: &str = "# Tools

`playcrew tools --markdown` writes this page. Every tool also takes `as`, the member to act as, and
every tool that changes something takes `request_key`. `mcp` lists the main tools, and `--tools core` adds the core ones.
";

fn kind(schema: &Json) -> String {
    let joined = |parts: Vec<String>| parts.join(" or ");
    match (&schema["enum"], &schema["anyOf"], schema["type"].as_str()) {
        (Json::Array(words), ..) => words
            .iter()
            .filter_map(Json::as_str)
            .map(|word| format!("`{word}`"))
            .collect::<Vec<_>>()
            .join(", "),
        (_, Json::Array(branches), _) if branches.len() > 4 => "any".into(),
        (_, Json::Array(branches), _) => joined(branches.iter().map(kind).collect()),
        (.., Some("array")) => format!("list of {}", kind(&schema["items"])),
        (.., name) => match schema["properties"].as_object() {
            Some(keys) => format!("{{{}}}", keys.keys().cloned().collect::<Vec<_>>().join(", ")),
            None => name.unwrap_or("any").into(),
        },
    }
}

impl Tool {
    pub fn markdown(&self) -> String {
        let reach = match self.reach {
            Reach::ReadOnly => "read-only",
            Reach::Mutating => "mutating",
            Reach::Destructive => "destructive",
            Reach::OpenWorld => "open-world",
        };
        let badges = [
            Some(reach),
            [(ToolSet::Main, "main"), (ToolSet::Core, "core")]
                .into_iter()
                .find(|it| it.0.has(self.name))
                .map(|it| it.1),
            self.is_control.then_some("not offered inside loops"),
        ];
        let is_required = |name: &str| {
            self.schema()["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name))
        };
        let own = self.schema()["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| !["as", "request_key"].contains(&name.as_str()));
        let line = |(name, schema): (&String, &Json)| {
            let note =
                schema["description"].as_str().map(|text| format!(" {text}")).unwrap_or_default();
            format!(
                "- `{name}`{}: {}.{note}\n",
                if is_required(name) { " (required)" } else { "" },
                kind(schema)
            )
        };
        let badges = badges.into_iter().flatten().collect::<Vec<_>>().join(", ");
        format!(
            "### `{}`\n\n*{badges}*. {}\n\n{}",
            self.name,
            self.description,
            own.map(line).collect::<String>()
        )
        .trim_end()
        .to_owned()
            + "\n"
    }
}

pub fn markdown() -> String {
    let mut by_category = indexmap::IndexMap::<_, String>::new();
    for tool in all() {
        *by_category.entry(tool.category).or_default() += &format!("\n{}", tool.markdown());
    }
    by_category.iter().fold(INTRODUCTION.into(), |page, (category, tools)| {
        format!("{page}\n## {category}\n{tools}")
    })
}
