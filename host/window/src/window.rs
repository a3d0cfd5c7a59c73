//! A window that shows pictures, and gathers what the keyboard and mouse do.

use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::Duration;

use glam::{UVec2, Vec2};
use playcrew_project::{Code, Error, Result};
use playcrew_render::Canvas;
use playcrew_scene::{GameSettings, InputEvent};
use winit::application::ApplicationHandler;
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, KeyCode, NamedKey, PhysicalKey};
use winit::platform::modifier_supplement::KeyEventExtModifierSupplement;
use winit::platform::pump_events::EventLoopExtPumpEvents;
use winit::window::{Fullscreen, Icon, WindowAttributes, WindowId};

const PIXELS_PER_LINE: f32 = 40.0;

type Handle = Rc<winit::window::Window>;

pub enum Event {
    Input(InputEvent),
    /// A left click. Its position runs from 0 to 1 across the window, from the top left.
    Click(Vec2),
    Focus(bool),
    Close,
}

pub struct Window {
    events: EventLoop<()>,
    handler: EventHandler,
    surface: softbuffer::Surface<Handle, Handle>,
}

#[derive(Default)]
struct EventHandler {
    attributes: WindowAttributes,
    opened: Option<Result<Handle>>,
    pointer: Option<Vec2>,
    pending: Vec<Event>,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    // winit puts its own source file before the reason, which is the last part.
    let text = cause.to_string();
    Code::IoError
        .error(format!("cannot show a window: {}", text.rsplit(": ").next().unwrap_or_default()))
        .hint("run it on a desktop, with X11 or XWayland on Linux; `playcrew render` needs no display")
}

/// What a key types on a US keyboard. Games choose keys for where they lie, as with W, A, S and D.
fn us_character(key: PhysicalKey) -> Option<String> {
    let PhysicalKey::Code(code) = key else { return None };
    let name = format!("{code:?}");
    let sign = match code {
        KeyCode::Backquote => "`",
        KeyCode::Minus => "-",
        KeyCode::Equal => "=",
        KeyCode::BracketLeft => "[",
        KeyCode::BracketRight => "]",
        KeyCode::Backslash => "\\",
        KeyCode::Semicolon => ";",
        KeyCode::Quote => "'",
        KeyCode::Comma => ",",
        KeyCode::Period => ".",
        KeyCode::Slash => "/",
        _ => name.strip_prefix("Key").or(name.strip_prefix("Digit"))?,
    };
    Some(sign.to_lowercase())
}

fn key_name(event: &KeyEvent) -> Option<String> {
    Some(match event.key_without_modifiers() {
        _ if let Some(character) = us_character(event.physical_key) => character,
        Key::Character(letter) => letter.to_lowercase(),
        Key::Named(NamedKey::Control) => "ctrl".into(),
        Key::Named(NamedKey::Super | NamedKey::Meta) => "cmd".into(),
        Key::Named(named) => format!("{named:?}").to_lowercase(),
        _ => return None,
    })
}

impl EventHandler {
    fn size(&self) -> UVec2 {
        let size =
            self.opened.iter().flatten().next().map(|it| it.inner_size()).unwrap_or_default();
        UVec2::new(size.width, size.height).max(UVec2::ONE)
    }

    fn push_inputs(&mut self, inputs: impl IntoIterator<Item = InputEvent>) {
        self.pending.extend(inputs.into_iter().map(Event::Input));
    }
}

impl ApplicationHandler for EventHandler {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.opened.get_or_insert_with(|| {
            events.create_window(self.attributes.clone()).map(Rc::new).map_err(failed)
        });
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.pending.push(Event::Close),
            WindowEvent::Focused(has_focus) => self.pending.push(Event::Focus(has_focus)),
            WindowEvent::KeyboardInput { event, .. } if !event.repeat => match key_name(&event) {
                Some(key) if event.state.is_pressed() => {
                    self.push_inputs([InputEvent::Press(key.clone()), InputEvent::Hold(key)])
                }
                key => self.push_inputs(key.map(InputEvent::Release)),
            },
            WindowEvent::CursorLeft { .. } => self.pointer = None,
            WindowEvent::CursorMoved { position, .. } => {
                let now = Vec2::new(position.x as f32, position.y as f32);
                let moved = (now - self.pointer.replace(now).unwrap_or(now)) * Vec2::new(1.0, -1.0);
                self.push_inputs([
                    InputEvent::PlaceMouse(now / self.size().as_vec2()),
                    InputEvent::MoveMouse(moved, 0.0),
                ]);
            }
            WindowEvent::MouseWheel { delta, .. } => self.push_inputs([InputEvent::MoveMouse(
                Vec2::ZERO,
                match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines,
                    MouseScrollDelta::PixelDelta(by) => by.y as f32 / PIXELS_PER_LINE,
                },
            )]),
            WindowEvent::MouseInput {
                state,
                button: button @ (MouseButton::Left | MouseButton::Right | MouseButton::Middle),
                ..
            } => {
                self.push_inputs([InputEvent::MouseButton(
                    format!("{button:?}").to_lowercase(),
                    state.is_pressed(),
                )]);
                let clicked =
                    self.pointer.filter(|_| button == MouseButton::Left && state.is_pressed());
                self.pending.extend(clicked.map(|at| Event::Click(at / self.size().as_vec2())));
            }
            _ => {}
        }
    }
}

impl Window {
    pub fn open(settings: &GameSettings, title: &str, icon: Option<Icon>) -> Result<Self> {
        let own = &settings.window;
        let attributes = WindowAttributes::default()
            .with_title(title)
            .with_window_icon(icon)
            .with_inner_size(winit::dpi::LogicalSize::new(
                own.width.clamp(64, 8192),
                own.height.clamp(64, 8192),
            ))
            .with_resizable(own.resizable)
            .with_fullscreen(own.fullscreen.then_some(Fullscreen::Borderless(None)));
        let (mut events, mut handler) = (
            EventLoop::new().map_err(failed)?,
            EventHandler { attributes, ..EventHandler::default() },
        );
        let handle = loop {
            events.pump_app_events(Some(Duration::from_millis(10)), &mut handler);
            if let Some(opened) = &handler.opened {
                break opened.clone()?;
            }
        };
        let context = softbuffer::Context::new(handle.clone()).map_err(failed)?;
        Ok(Self {
            surface: softbuffer::Surface::new(&context, handle).map_err(failed)?,
            events,
            handler,
        })
    }

    pub fn size(&self) -> UVec2 {
        self.handler.size()
    }

    /// The events since the last call.
    pub fn poll(&mut self) -> Vec<Event> {
        self.events.pump_app_events(Some(Duration::ZERO), &mut self.handler);
        std::mem::take(&mut self.handler.pending)
    }

    /// Stretches the picture to fill the window.
    pub fn show(&mut self, picture: &Canvas) -> Result<()> {
        let size = self.size();
        let [width, height] =
            size.to_array().map(|it| NonZeroU32::new(it).unwrap_or(NonZeroU32::MIN));
        self.surface.resize(width, height).map_err(failed)?;
        let mut buffer = self.surface.buffer_mut().map_err(failed)?;
        picture.stretch_into(&mut buffer, size);
        buffer.present().map_err(failed)
    }
}
