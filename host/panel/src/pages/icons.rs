//! Line icons, on a grid of 24.

use maud::{Markup, Render, html};

#[derive(Clone, Copy)]
pub enum Icon {
    Home,
    Cube,
    Play,
    Flag,
    Columns,
    Loop,
    People,
    Spark,
    Speech,
    Clock,
    Plus,
    Close,
    Sliders,
    Undo,
    Theme,
    Check,
    Hand,
    Focus,
}

impl Render for Icon {
    fn render(&self) -> Markup {
        let path = match self {
            Self::Home => "M4 11l8-7 8 7v9h-5v-6H9v6H4z",
            Self::Cube => "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
            Self::Play => "M7 4.5v15l12-7.5z",
            Self::Flag => "M5 21V4h13l-3 4.5 3 4.5H5",
            Self::Columns => "M4 4h4v16H4zM10 4h4v10h-4zM16 4h4v13h-4z",
            Self::Loop => {
                "M4 12a8 8 0 0 1 14-5.3L20 9M20 4v5h-5M20 12a8 8 0 0 1-14 5.3L4 15M4 20v-5h5"
            }
            Self::People => {
                "M9 11a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7zM2.5 20a6.5 6 0 0 1 13 0M16 4.5a3.5 3.5 0 0 1 0 6M18 14.5a6 6 0 0 1 3.5 5.5"
            }
            Self::Spark => "M11 4l2 6 6 2-6 2-2 6-2-6-6-2 6-2zM19 3v4M17 5h4",
            Self::Speech => "M4 5h16v11H10l-5 4v-4H4z",
            Self::Clock => "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18zM12 7v5l3 2",
            Self::Plus => "M12 5v14M5 12h14",
            Self::Close => "M6 6l12 12M18 6L6 18",
            Self::Sliders => "M4 7h16M4 17h16M9 4v6M15 14v6",
            Self::Undo => "M9 5L4 10l5 5M4 10h11a5 5 0 0 1 0 10h-3",
            Self::Theme => "M20 14A8 8 0 1 1 10 4a6.5 6.5 0 0 0 10 10z",
            Self::Check => "M5 13l4.5 4.5L19 7",
            Self::Hand => "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zM12 8v4M12 15.5v.5",
            Self::Focus => "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
        };
        html! { svg.icon viewBox="0 0 24 24" aria-hidden="true" { path d=(path) {} } }
    }
}
