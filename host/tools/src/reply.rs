//! What a tool returns, and how it is cut to fit a model's context.

use playcrew_project::{Code, Result, json, shorten};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

/// For the summary and the JSON together, in bytes, and so in characters too.
pub const BUDGET: usize = 20_000;
const MAX_SUMMARY_BYTES: usize = 1500;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub summary: String,
    pub data: Option<Json>,
    /// A PNG.
    #[serde(skip)]
    pub image: Option<Vec<u8>>,
    /// The image only illustrates `data`, so a client that can show just one of them gets the data.
    #[serde(skip)]
    pub is_illustrated: bool,
    /// The work was refused or failed, and `data` has the details.
    pub is_error: bool,
    /// How to get what was cut. `None` means that the tool pages its reply, and nothing is to be cut.
    #[serde(skip)]
    rest: Option<&'static str>,
    /// A list of which a model is shown only the first items, and how many.
    #[serde(skip)]
    long_list: Option<(&'static str, usize)>,
}

impl Reply {
    pub(crate) fn new(summary: impl Into<String>, data: impl Serialize) -> Self {
        let rest = Some("ask for less, or run `playcrew call --whole`");
        Self { summary: summary.into(), data: Some(json::to_value(data)), rest, ..Self::default() }
    }

    pub fn text_only(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..Self::default() }
    }

    pub fn with_image(self, image: Option<Vec<u8>>) -> Self {
        Self { image, ..self }
    }

    pub(crate) fn with_illustration(self, image: Option<Vec<u8>>) -> Self {
        Self { image, is_illustrated: true, ..self }
    }

    pub(crate) fn rest_by(self, how: &'static str) -> Self {
        Self { rest: Some(how), ..self }
    }

    pub(crate) fn showing_first(self, count: usize, key: &'static str) -> Self {
        Self { long_list: Some((key, count)), ..self }
    }

    pub(crate) fn paged(self) -> Self {
        Self { rest: None, ..self }
    }

    pub(crate) fn failing_if(self, is_error: bool) -> Self {
        Self { is_error, ..self }
    }

    /// Warns of arguments that are accepted only so that Skywalker's callers keep working. Each
    /// comes with whether it was given.
    pub fn with_ignored(mut self, arguments: &[(&str, bool)]) -> Self {
        for (name, _) in arguments.iter().filter(|(_, is_given)| *is_given) {
            let warning = format!("`{name}` has no effect");
            let gap = if self.summary.ends_with('.') { " " } else { "\n" };
            self.summary += &format!("{gap}Warning: {warning}.");
            if let Some(Json::Object(data)) = &mut self.data
                && let Json::Array(warnings) = data.entry("warnings").or_insert(json!([]))
            {
                warnings.push(warning.into());
            }
        }
        self
    }

    /// The summary, and the JSON on the next line.
    pub fn text(&self) -> String {
        self.data
            .as_ref()
            .map_or_else(|| self.summary.clone(), |data| format!("{}\n{data}", self.summary))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let parsed = T::deserialize(self.data.as_ref().unwrap_or(&Json::Null));
        parsed.map_err(|cause| {
            Code::InternalError.error(format!("a tool's reply has an unexpected form: {cause}"))
        })
    }

    /// Cuts the longest lists and texts until it fits, and says so under `truncated`.
    pub fn fitted(mut self) -> Self {
        let (Some(data), Some(rest)) = (&mut self.data, self.rest) else { return self };
        self.summary.truncate(shorten(&self.summary, MAX_SUMMARY_BYTES).len());
        let mut cuts = Vec::new();
        if let Some((key, shown)) = self.long_list
            && let Some(items) = data[key].as_array_mut().filter(|it| it.len() > shown)
        {
            cuts.push(Cut { path: key.into(), shown, total: items.len() });
            items.truncate(shown);
        }
        cuts.extend(cut(data, BUDGET - self.summary.len() - 500));
        if !cuts.is_empty() {
            data["truncated"] = json!({"cut": cuts, "hint": rest});
            self.summary += &format!(" (Cut to fit: {rest}.)");
        }
        self
    }
}

pub fn size(value: &Json) -> usize {
    value.to_string().len()
}

#[derive(Serialize)]
pub struct Cut {
    path: String,
    shown: usize,
    total: usize,
}

/// Shrinks `value` to about `room` bytes, the notes of what was cut included.
pub fn cut(value: &mut Json, room: usize) -> Vec<Cut> {
    let mut cuts = Vec::new();
    if size(value) > room {
        shrink(value, room.saturating_sub(1000), "", &mut cuts);
    }
    cuts.truncate(8);
    cuts
}

fn shrink(value: &mut Json, room: usize, path: &str, cuts: &mut Vec<Cut>) {
    let mut note = |shown, total| {
        if shown < total {
            cuts.push(Cut { path: shorten(path, 70).into(), shown, total });
        }
    };
    let fitting = |sizes: &mut dyn Iterator<Item = usize>| {
        sizes
            .scan(2, |used, size| {
                Some(*used + size).filter(|sum| *sum <= room).inspect(|sum| *used = *sum)
            })
            .count()
    };
    match value {
        Json::String(text) => {
            let (total, escaped) =
                (text.chars().count(), |letter: char| size(&letter.to_string().into()) - 2);
            *text = text.chars().take(fitting(&mut text.chars().map(escaped))).collect();
            note(text.chars().count(), total);
        }
        Json::Array(items) => {
            let (total, whole) =
                (items.len(), fitting(&mut items.iter().map(|item| size(item) + 1)));
            items.truncate(whole.max(1));
            note(items.len(), total);
            if let Some(first) = items.first_mut().filter(|_| whole == 0) {
                shrink(first, room.saturating_sub(2), &format!("{path}[0]"), cuts);
            }
        }
        Json::Object(fields) => {
            // The keys get at most half of the room, and the values share the rest, smallest first.
            let (total, mut kept) =
                (fields.len(), 0..fitting(&mut fields.keys().map(|key| 2 * (key.len() + 12))));
            fields.retain(|_, _| kept.next().is_some());
            note(fields.len(), total);
            let mut left = room.saturating_sub(fields.keys().map(|key| key.len() + 4).sum());
            let mut sized: Vec<_> =
                fields.iter_mut().map(|(key, value)| (size(value), key, value)).collect();
            sized.sort_by_key(|(size, ..)| std::cmp::Reverse(*size));
            while let Some((whole, key, value)) = sized.pop() {
                let share = left / (sized.len() + 1);
                if whole > share {
                    shrink(value, share, format!("{path}.{key}").trim_start_matches('.'), cuts);
                }
                left = left.saturating_sub(whole.min(size(value)));
            }
        }
        _ => {}
    }
}

/// An item of a list that is worked out only if its page is asked for.
pub struct Lazy<F>(pub F);

impl<F: Fn() -> Json> Serialize for Lazy<F> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0().serialize(serializer)
    }
}

/// One stretch of a list.
#[derive(Deserialize, schemars::JsonSchema)]
pub struct Page {
    /// The most to return.
    pub limit: Option<i64>,
    /// How many to skip.
    #[serde(default)]
    pub offset: usize,
}

impl Page {
    /// `{key: [...], total}`, and `next_offset` when there is more.
    pub fn of<T: Serialize>(
        &self,
        key: &str,
        all: impl IntoIterator<Item = T>,
        default_limit: i64,
        max_limit: i64,
    ) -> Json {
        let (all, mut used): (Vec<_>, _) = (all.into_iter().collect(), 0);
        let wanted = all
            .iter()
            .skip(self.offset)
            .take(self.limit.unwrap_or(default_limit).clamp(1, max_limit) as usize)
            .map(json::to_value);
        let fits = |item: &Json| {
            let is_first = used == 0;
            used += size(item) + 1;
            is_first || used <= BUDGET - 2500
        };
        let shown: Vec<_> = wanted.take_while(fits).collect();
        let next = self.offset.saturating_add(shown.len());
        let mut page = json!({key: shown, "total": all.len()});
        if next < all.len() {
            page["next_offset"] = next.into();
            page["hint"] =
                format!("{} more; pass `offset: {next}` to go on", all.len() - next).into();
        }
        page
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_is_cut_to_the_budget() {
        let wide: serde_json::Map<_, _> =
            (0..9000).map(|key| (key.to_string(), json!("é\n"))).collect();
        for big in [
            json!("\"é".repeat(30_000)),
            json!(vec![json!({"a": [1, 2]}); 9000]),
            json!([["x".repeat(50_000)]]),
            wide.into(),
        ] {
            let reply = Reply::new("Big.", json!({"id": 7, "one": big, "two": big})).fitted();
            assert!((BUDGET / 3..=BUDGET).contains(&reply.text().len()), "{}", reply.text().len());
            let data = reply.data.unwrap();
            assert_eq!(data["id"], 7);
            assert!(
                data["truncated"]["cut"][0]["shown"].as_u64().unwrap()
                    < data["truncated"]["cut"][0]["total"].as_u64().unwrap()
            );
        }
    }
}
