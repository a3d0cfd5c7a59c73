//! An edit in progress. It is committed whole, as one undo step, or not at all.

use std::collections::BTreeMap;
use std::sync::Arc;

use playcrew_project::{Code, ProjectPath, Result, retrying, shorten};
use playcrew_scene::history::{Contents, History};
use playcrew_scene::{Editor, EntityId, EntityRef, Inputs, Property};
use serde_json::Value as Json;

use crate::Reply;
use crate::call::Call;
use crate::workbench::{history_entry, locked};

pub(crate) struct Draft<'a> {
    pub call: &'a Call<'a>,
    pub inputs: Inputs<'a>,
    /// Opened on first use, so that a script can be fixed while its scene is broken.
    editor: Option<Editor>,
    is_in_play: bool,
    files: BTreeMap<ProjectPath, String>,
    attached: BTreeMap<ProjectPath, Arc<[u8]>>,
}

impl<'a> Draft<'a> {
    /// A reply that is an error commits nothing.
    pub fn commit(
        call: &'a Call<'a>,
        label: &str,
        edit: impl Fn(&mut Self) -> Result<Reply>,
    ) -> Result<Reply> {
        retrying(|| Self::attempt(call, label, &edit))
    }

    /// Makes edits only to see their result, and commits nothing.
    pub fn dry_run(call: &'a Call<'a>, edit: impl FnOnce(&mut Self)) {
        let live = locked(&call.live_game()).editor();
        edit(&mut Self::new(call, live));
    }

    /// Discards a dry run's edits so far. Use it after a failed edit, which may be half done.
    pub fn start_over(&mut self) {
        *self = Self::new(self.call, locked(&self.call.live_game()).editor());
    }

    /// `editor` is that of the running game, if there is one.
    fn new(call: &'a Call<'a>, editor: Option<Editor>) -> Self {
        let (files, attached) = Default::default();
        let inputs = Inputs::new(call.project);
        Self { call, inputs, is_in_play: editor.is_some(), editor, files, attached }
    }

    fn attempt(
        call: &'a Call<'a>,
        label: &str,
        edit: impl FnOnce(&mut Self) -> Result<Reply>,
    ) -> Result<Reply> {
        let game = call.live_game();
        let mut game = locked(&game);
        call.change_game(|writes| {
            let mut draft = Self::new(call, game.editor());
            let mut reply = edit(&mut draft)?;
            if reply.is_error {
                return Ok(reply);
            }
            let Self { editor, is_in_play, mut files, mut inputs, attached, .. } = draft;
            let mut entry = history_entry(&call.actor, label);
            if let Some(editor) =
                editor.filter(|it| !it.touched.is_empty() || it.has_new_environment)
            {
                for warning in editor.warnings.iter().take(5) {
                    reply.summary += &format!(" Warning: {warning}.");
                }
                if is_in_play {
                    game.adopt(&editor, &mut inputs)?;
                    reply.summary += " This is in play, and ends with it.";
                } else {
                    editor.path.check_is_game_file()?;
                    entry.environment = editor.has_new_environment;
                    entry.entities = editor.touched.iter().copied().collect();
                    let named = editor.touched.iter().filter_map(|id| editor.scene().get(*id));
                    entry.names = named.take(3).map(|it| shorten(&it.name, 60).into()).collect();
                    files.insert(editor.path.clone(), editor.into_checked_text(&mut inputs)?);
                }
            }
            if !files.is_empty() || !attached.is_empty() {
                let attached =
                    attached.into_iter().map(|(path, it)| (path, Contents::Attached(it.to_vec())));
                let files = files.into_iter().map(|(path, text)| (path, Contents::Text(text)));
                History::record(call.project, entry, attached.chain(files), writes)?;
            }
            Ok(reply)
        })
    }

    /// The editor, and what it reads prefabs through.
    pub fn parts(&mut self) -> Result<(&mut Editor, &mut Inputs<'a>)> {
        let editor = match self.editor.take() {
            Some(editor) => editor,
            None => Editor::open(self.inputs.scene(Some(&self.call.bench.scene_path()?))?)?,
        };
        Ok((self.editor.insert(editor), &mut self.inputs))
    }

    pub fn editor(&mut self) -> Result<&mut Editor> {
        Ok(self.parts()?.0)
    }

    pub fn id(&mut self, entity: &EntityRef) -> Result<EntityId> {
        Ok(self.editor()?.scene().resolve(entity)?.id)
    }

    /// `None` for the root, which is 0 or an empty name.
    pub fn parent(&mut self, parent: Option<&EntityRef>) -> Result<Option<EntityId>> {
        let is_root = |it: &&EntityRef| ["#0", "0", ""].contains(&it.to_string().as_str());
        parent.filter(|it| !is_root(it)).map(|it| self.id(it)).transpose()
    }

    /// For a tool that takes `entity` or `entities`.
    pub fn ids(
        &mut self,
        one: Option<EntityRef>,
        several: Vec<EntityRef>,
    ) -> Result<Vec<EntityId>> {
        let ids = one.iter().chain(&several).map(|it| self.id(it)).collect::<Result<Vec<_>>>()?;
        if ids.is_empty() {
            Err(Code::InvalidArguments.error("give `entity` or `entities`"))
        } else {
            Ok(ids)
        }
    }

    /// `property` is such as `name`, `vars.speed`, `collider` or `mesh.color`.
    pub fn set(
        &mut self,
        id: EntityId,
        property: &str,
        value: impl serde::Serialize,
    ) -> Result<()> {
        self.editor()?.set(id, &Property::parse(property), playcrew_project::json::to_value(value))
    }

    pub fn record(&mut self, id: EntityId) -> Result<Json> {
        let editor = self.editor()?;
        Ok(editor.record(editor.scene().resolve(&EntityRef::Id(id))?))
    }

    /// Writes a file other than the scene. The rest of the edit reads it as written.
    pub fn write(&mut self, path: ProjectPath, text: String) {
        self.inputs.override_file(path.clone(), &text);
        self.files.insert(path, text);
    }

    /// As [`write`](Self::write), for a file that an undo leaves in place.
    pub fn attach(&mut self, path: ProjectPath, bytes: Arc<[u8]>) {
        self.inputs.override_file(path.clone(), &bytes);
        self.attached.insert(path, bytes);
    }

    pub fn is_attached(&self, path: &ProjectPath) -> bool {
        self.attached.contains_key(path)
    }

    pub fn require_editing(&self, action: &str) -> Result<()> {
        if self.is_in_play { Err(crate::live_game::in_play(action)) } else { Ok(()) }
    }
}
