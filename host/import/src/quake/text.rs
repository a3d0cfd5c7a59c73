//! Where each key and each face is in a map's text, so that one can change and the rest stay.

use std::ops::Range;

pub type Span = Range<usize>;

pub struct Face {
    /// The three numbers of each of the three points on its plane.
    pub points: [[Span; 3]; 3],
    pub texture: Span,
    /// Its texture has axes of its own, as in the Valve format.
    pub is_valve: bool,
}

pub struct Brush {
    /// From brace to brace.
    pub span: Span,
    pub faces: Vec<Face>,
}

pub struct Entity {
    /// Each key and its value, without their quotation marks.
    pub keys: Vec<[Span; 2]>,
    pub brushes: Vec<Brush>,
}

/// The end of the quoted text that starts at `start`. TrenchBroom escapes the quotation marks in a
/// message, and a path may end in a backslash.
fn end_of_quote(text: &[u8], start: usize) -> usize {
    let ends_here = |at: &usize| {
        text[*at] == b'"'
            && (text[at - 1] != b'\\' || matches!(text.get(at + 1), Some(b'\r' | b'\n')))
    };
    (start + 1..text.len()).find(ends_here).map_or(text.len(), |it| it + 1)
}

fn tokens(text: &[u8]) -> Vec<Span> {
    const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
    let until = |from: usize, ends: fn(&u8) -> bool| {
        text[from..].iter().position(ends).map_or(text.len(), |it| from + it)
    };
    let mut at = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let mut tokens = Vec::new();
    while at < text.len() {
        let start = at;
        at = match text[at..] {
            [b'/', b'/', ..] => until(at, |it| b"\r\n".contains(it)),
            [first, ..] if first.is_ascii_whitespace() => at + 1,
            _ => {
                let is_quoted = text[at] == b'"';
                let end = if is_quoted {
                    end_of_quote(text, at)
                } else {
                    until(at, u8::is_ascii_whitespace)
                };
                tokens.push(start..end);
                end
            }
        };
    }
    tokens
}

/// `tokens` are those between a brush's braces.
fn faces(text: &[u8], mut tokens: &[Span]) -> Option<Vec<Face>> {
    /// Each of three points is three numbers in brackets.
    const PLANE: usize = 15;
    let mut faces = Vec::new();
    while !tokens.is_empty() {
        let (head, rest) = tokens.split_at_checked(PLANE + 1)?;
        faces.push(Face {
            points: [0, 5, 10].map(|point| [1, 2, 3].map(|it| head[point + it].clone())),
            texture: head[PLANE].clone(),
            is_valve: text[rest.first()?.clone()] == *b"[",
        });
        tokens =
            &rest[rest.iter().position(|it| text[it.clone()] == *b"(").unwrap_or(rest.len())..];
    }
    Some(faces)
}

/// `None` if the text is not that of a map.
pub fn entities(text: &[u8]) -> Option<Vec<Entity>> {
    let (tokens, mut entities) = (tokens(text), Vec::new());
    let is = |token: &Span, mark: u8| text[token.clone()] == [mark];
    let inside = |it: &Span| match text[it.clone()] {
        [b'"', .., b'"'] => it.start + 1..it.end - 1,
        _ => it.clone(),
    };
    let mut rest = &tokens[..];
    while let [open, body @ ..] = rest {
        is(open, b'{').then_some(())?;
        let mut entity = Entity { keys: Vec::new(), brushes: Vec::new() };
        rest = body;
        while !is(rest.first()?, b'}') {
            if is(&rest[0], b'{') {
                let close = rest.iter().position(|it| is(it, b'}'))?;
                let span = rest[0].start..rest[close].end;
                entity.brushes.push(Brush { span, faces: faces(text, &rest[1..close])? });
                rest = &rest[close + 1..];
            } else {
                entity.keys.push([inside(&rest[0]), inside(rest.get(1)?)]);
                rest = &rest[2..];
            }
        }
        rest = &rest[1..];
        entities.push(entity);
    }
    Some(entities)
}
