//! How the images in tool results are sent to both of the OpenAI APIs.

use crate::transcript::{Entry, ToolResult};

/// Neither API takes an image inside a tool's result, so a turn's images go in a message after its
/// last result. This gives each entry with the data URLs of the images to send after it.
pub fn with_images(
    history: &[Entry],
    sees_images: bool,
) -> impl Iterator<Item = (&Entry, Vec<String>)> {
    let image = |entry: &Entry| match entry {
        Entry::Result(ToolResult { image: Some(data), .. }) => {
            Some(format!("data:image/png;base64,{data}"))
        }
        _ => None,
    };
    let groups = history.chunk_by(|a, b| matches!((a, b), (Entry::Result(_), Entry::Result(_))));
    groups.flat_map(move |group| {
        group.iter().enumerate().map(move |(place, entry)| {
            let due = if sees_images && place + 1 == group.len() { group } else { &[] };
            (entry, due.iter().filter_map(image).collect())
        })
    })
}

pub const IMAGES_FOLLOW: &str = "The images that those calls returned:";

/// Whether a server's error says that its model reads only text. Some send that as an HTTP 500.
pub fn refuses_images(message: &str) -> bool {
    let message = message.to_lowercase();
    ["image", "multimodal", "multi-modal"].iter().any(|it| message.contains(it))
}
