//! Puts a change's files in place, so that neither a kill nor an editor's save loses anything.
//!
//! New contents are staged and synced, and then a journal that lists them is renamed into place.
//! Each staged file is then swapped with its target. What its slot holds afterwards says how far
//! the step got, and whether it displaced the version that was expected. If one did not, all are
//! swapped back. Whoever next takes the lock finishes what a journal lists, by the same rules.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Write};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::version::Version;
use crate::{Code, Error, Project, ProjectPath, Result, json};

const STAGING: &str = ".playcrew/staging";
const JOURNAL: &str = "journal.json";
/// Holds the staging folders of finished changes, by the time at which each finished.
const FINISHED: &str = ".playcrew/finished";
/// An editor that opened a file before we swapped it out may still write to it for this long.
const LATE_WRITE_WINDOW: Duration = Duration::from_secs(5);

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    /// Overwrites the file whatever its version. Journals of release 0.1.0 have only this action.
    #[default]
    Replace,
    Swap {
        old: Version,
        new: Version,
    },
    /// Removes the folder if it is empty: after a commit if `remove` is set, and otherwise after a
    /// rollback.
    Folder,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Step {
    pub path: ProjectPath,
    pub remove: bool,
    #[serde(default)]
    pub action: Action,
}

impl Step {
    pub fn overwrite(path: ProjectPath, remove: bool) -> Self {
        Self { path, remove, action: Action::Replace }
    }
}

/// A step, with the contents that it writes.
pub(crate) type Planned<'a> = (Step, Option<&'a [u8]>);

struct Swap<'a> {
    slot: String,
    path: &'a ProjectPath,
    old: &'a Version,
    new: &'a Version,
}

fn swaps<'a>(folder: &'a str, steps: &'a [Step]) -> impl Iterator<Item = Swap<'a>> {
    steps.iter().enumerate().filter_map(move |(index, step)| match &step.action {
        Action::Swap { old, new } => {
            Some(Swap { slot: format!("{folder}/{index}"), path: &step.path, old, new })
        }
        _ => None,
    })
}

pub(crate) fn saved_meanwhile(path: &ProjectPath) -> Error {
    Code::SavedMeanwhile
        .error(format!("{path} was saved by another program during the change"))
        .hint("nothing was changed; try again")
}

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

impl Project {
    pub(crate) fn has_journal(&self) -> bool {
        self.dir.exists(format!("{STAGING}/{JOURNAL}"))
    }

    pub(crate) fn commit(&self, plan: &[Planned]) -> Result<()> {
        if plan.is_empty() {
            return Ok(());
        }
        self.stage(plan).inspect_err(|_| _ = self.dir.remove_dir_all(STAGING))?;
        self.finish(&self.journal(STAGING)?)?.map_or(Ok(()), Err)
    }

    /// Finishes an interrupted change, and cleans up after finished ones.
    pub(crate) fn recover(&self) -> Result<()> {
        if self.has_journal() {
            let steps = self.journal(STAGING)?;
            self.preserve_later_saves(&steps)?;
            if let Some(why) = self.finish(&steps)? {
                self.warn(format!("an interrupted change was dropped: {}", why.message));
            }
        } else if self.dir.exists(STAGING) {
            self.dir.remove_dir_all(STAGING).map_err(|it| Error::io("remove", STAGING, it))?;
        }
        let is_due = |name: &String| {
            name.parse().is_ok_and(|it| {
                since_epoch().abs_diff(Duration::from_nanos(it)) > LATE_WRITE_WINDOW
            })
        };
        for name in self.list(FINISHED, "")?.into_iter().filter(is_due) {
            let folder = format!("{FINISHED}/{name}");
            // An interrupted cleanup may already have deleted the journal.
            for swap in swaps(&folder, &self.journal(&folder).unwrap_or_default()) {
                self.keep_unless(&swap, &[swap.old, swap.new])?;
            }
            _ = self.dir.remove_dir_all(folder);
        }
        Ok(())
    }

    fn stage(&self, plan: &[Planned]) -> Result<()> {
        self.dir.create_dir_all(STAGING).map_err(|cause| Error::io("create", STAGING, cause))?;
        for (index, (step, contents)) in plan.iter().enumerate() {
            if let Some(contents) = contents {
                self.write_synced(&format!("{STAGING}/{index}"), contents)
                    .map_err(|cause| Error::io("write", &step.path, cause))?;
            }
        }
        let (draft, journal) = (format!("{STAGING}/draft"), format!("{STAGING}/{JOURNAL}"));
        let steps = json::pretty(Vec::from_iter(plan.iter().map(|it| &it.0)));
        self.write_synced(&draft, steps.as_bytes())
            .and_then(|()| self.dir.rename(&draft, &self.dir, &journal))
            .and_then(|()| self.sync_folder(STAGING))
            .map_err(|cause| Error::io("write", journal, cause))
    }

    fn journal(&self, folder: &str) -> Result<Vec<Step>> {
        let file = self.read_text(&ProjectPath::new(format!("{folder}/{JOURNAL}"))?)?;
        let steps: Vec<Step> = file.map(|it| it.parse()).transpose()?.unwrap_or_default();
        // The journal of an untrusted project must not be able to write hidden files, such as git
        // hooks.
        let is_hidden = |step: &&Step| {
            let inside = step.path.as_str().trim_start_matches(".playcrew/");
            inside.split('/').any(|part| part.starts_with('.'))
        };
        match steps.iter().find(is_hidden) {
            Some(step) => Err(Code::PermissionDenied
                .error(format!("{folder}/{JOURNAL} would write the hidden file {}", step.path))
                .hint(format!("delete {folder}"))),
            None => Ok(steps),
        }
    }

    /// Keeps files that were saved after the interrupted change. `Replace` steps record no hashes,
    /// so modification times are compared.
    fn preserve_later_saves(&self, steps: &[Step]) -> Result<()> {
        let time = |path: &str| self.dir.symlink_metadata(path).and_then(|it| it.modified()).ok();
        let began = time(&format!("{STAGING}/{JOURNAL}"));
        for (index, Step { path, remove, action }) in steps.iter().enumerate() {
            let slot = format!("{STAGING}/{index}");
            if *action != Action::Replace || path.is_private() || time(path.as_str()) < began {
                continue;
            } else if *remove {
                let kept = self.keep(path.as_str(), path)?;
                self.warn(format!("an interrupted change removed {path}, which is kept as {kept}"));
            } else if self.dir.exists(&slot) {
                let kept = self.keep(&slot, path)?;
                self.warn(format!(
                    "{path} was saved after an interrupted change, which is kept as {kept}"
                ));
            }
        }
        Ok(())
    }

    /// Applies the journal's steps. If they had to be rolled back, returns the reason.
    fn finish(&self, steps: &[Step]) -> Result<Option<Error>> {
        for swap in swaps(STAGING, steps) {
            self.finish_swap(&swap.slot, swap.path)?;
        }
        let failure = swaps(STAGING, steps).find_map(|swap| match self.swap_in(&swap) {
            Ok(true) => None,
            Ok(false) => Some(saved_meanwhile(swap.path)),
            Err(cause) => Some(Error::io("write", swap.path, cause)),
        });
        if failure.is_some() {
            swaps(STAGING, steps).try_for_each(|swap| self.swap_back(&swap))?;
        }
        for (index, step) in steps.iter().enumerate() {
            if step.action == Action::Replace && failure.is_none() {
                self.replace(index, step).map_err(|cause| Error::io("write", &step.path, cause))?;
            } else if step.action == Action::Folder && step.remove == failure.is_none() {
                _ = self.dir.remove_dir(step.path.as_str());
            }
        }
        let folders = BTreeSet::from_iter(steps.iter().map(|step| step.path.folder()));
        for folder in folders.into_iter().filter(|it| self.dir.is_dir(it)) {
            self.sync_folder(folder).map_err(|cause| Error::io("write", folder, cause))?;
        }
        let cleared = if swaps(STAGING, steps).any(|it| self.dir.exists(it.slot)) {
            let place = format!("{FINISHED}/{}", since_epoch().as_nanos());
            self.dir
                .create_dir_all(FINISHED)
                .and_then(|()| self.dir.rename(STAGING, &self.dir, place))
        } else {
            self.dir.remove_dir_all(STAGING)
        };
        cleared.map(|()| failure).map_err(|cause| Error::io("remove", STAGING, cause))
    }

    /// Swaps the staged file in. Returns false if the file on disk was not the expected old
    /// version.
    fn swap_in(&self, Swap { slot, path, old, new }: &Swap) -> io::Result<bool> {
        if self.version(slot)? == **new {
            if self.version(path.as_str())? != **old {
                return Ok(false);
            }
            self.dir.create_dir_all(path.folder())?;
            self.swap(slot, path, [new.is_some(), old.is_some()])?;
        }
        Ok(self.version(slot)? == **old)
    }

    fn swap_back(&self, swap @ Swap { slot, path, old, new }: &Swap) -> Result<()> {
        let failed = |cause| Error::io("restore", path, cause);
        let displaced = self.version(slot).map_err(failed)?;
        if displaced != **new && self.version(path.as_str()).map_err(failed)? == **new {
            // The editor may have reloaded our version and may save it again, so keep a copy of the
            // user's.
            if displaced != **old && self.dir.metadata(slot).is_ok_and(|it| it.len() > 0) {
                let copy = format!("{STAGING}/copy");
                self.dir.copy(slot, &self.dir, &copy).map_err(failed)?;
                self.keep(&copy, path)?;
            }
            self.swap(slot, path, [displaced.is_some(), new.is_some()]).map_err(failed)?;
        }
        self.keep_unless(swap, &[new])
    }

    /// Keeps what is in the slot, unless it is one of these versions.
    fn keep_unless(&self, Swap { slot, path, .. }: &Swap, known: &[&Version]) -> Result<()> {
        let found = self.version(slot).map_err(|cause| Error::io("read", slot, cause))?;
        if found.is_some() && !known.contains(&&found) {
            // Copy rather than move, since recovery reads the slot to see how far the step got.
            let copy = format!("{slot}-copy");
            self.dir
                .copy(slot, &self.dir, &copy)
                .map_err(|cause| Error::io("keep", path, cause))?;
            let kept = self.keep(&copy, path)?;
            self.warn(format!(
                "two programs saved {path} at once; the other version is kept as {kept}"
            ));
        }
        Ok(())
    }

    fn replace(&self, index: usize, step: &Step) -> io::Result<()> {
        let replaced = if step.remove {
            self.dir.remove_file(step.path.as_str())
        } else {
            self.dir.create_dir_all(step.path.folder())?;
            self.dir.rename(format!("{STAGING}/{index}"), &self.dir, step.path.as_str())
        };
        match replaced {
            // An interrupted process had already done this step.
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
            replaced => replaced,
        }
    }

    fn write_synced(&self, path: &str, contents: &[u8]) -> io::Result<()> {
        let mut file = self.dir.create(path)?;
        file.write_all(contents)?;
        file.sync_all()
    }

    /// Windows cannot open a folder as a file, and needs no such step.
    fn sync_folder(&self, folder: &str) -> io::Result<()> {
        if cfg!(unix) { self.dir.open(folder)?.sync_all() } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{path, text, two_files};

    /// With `a` in it, and a change to `a` and `deep/b` that is staged.
    fn staged() -> (tempfile::TempDir, Project) {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::open(folder.path()).unwrap();
        project.dir.write("a", "0").unwrap();
        project.stage(&project.plan(&two_files(), &Default::default()).unwrap()).unwrap();
        (folder, project)
    }

    fn swap_a(project: &Project) {
        project.swap(&format!("{STAGING}/0"), &path("a"), [true; 2]).unwrap();
    }

    fn both(project: &Project) -> [String; 2] {
        ["a", "deep/b"].map(|name| text(project, name).unwrap_or_default())
    }

    fn kept(project: &Project) -> Vec<String> {
        project.kept().iter().map(|it| text(project, it.copy.as_str()).unwrap()).collect()
    }

    #[test]
    fn a_commit_cut_short_is_finished_around_a_later_save() {
        let (_folder, project) = staged();
        swap_a(&project);
        project.dir.write("a", "1, and by hand").unwrap();
        assert_eq!(both(&project), ["1, and by hand", "2"]);
    }

    #[test]
    fn a_save_over_one_file_takes_the_others_back() {
        let (_folder, project) = staged();
        swap_a(&project);
        project.dir.create_dir("deep").unwrap();
        project.dir.write("deep/b", "by hand").unwrap();
        assert_eq!(both(&project), ["0", "by hand"]);
    }

    #[test]
    fn a_save_that_is_displaced_is_put_back() {
        let (_folder, project) = staged();
        project.dir.write("a", "by hand").unwrap();
        swap_a(&project);
        assert_eq!(both(&project), ["by hand", ""]);
    }

    #[test]
    fn a_displaced_save_that_has_been_saved_over_is_kept() {
        let (_folder, project) = staged();
        project.dir.write("a", "first").unwrap();
        swap_a(&project);
        project.dir.write("a", "second").unwrap();
        assert_eq!(
            (both(&project), kept(&project)),
            (["second", ""].map(String::from), vec!["first".into()])
        );
    }

    #[test]
    fn a_late_write_to_a_displaced_file_is_kept() {
        let (_folder, project) = staged();
        let mut opened =
            project.dir.open_with("a", cap_std::fs::OpenOptions::new().write(true)).unwrap();
        assert_eq!(both(&project), ["1", "2"]);
        opened.write_all(b"late").unwrap();
        let finished = format!("{FINISHED}/{}", project.list(FINISHED, "").unwrap()[0]);
        project.dir.rename(finished, &project.dir, format!("{FINISHED}/0")).unwrap();
        project.change(|_| Ok(())).unwrap();
        assert_eq!(kept(&project), ["late"]);
    }

    #[test]
    fn a_swap_in_three_renames_is_finished_from_any_of_them() {
        let slot = format!("{STAGING}/0");
        for renames in 1..=2 {
            let (_folder, project) = staged();
            let moves = [("a", &*crate::swap::parked_path(&slot)), (&slot, "a")]
                .map(|(from, to)| (from.to_owned(), to.to_owned()));
            moves[..renames]
                .iter()
                .for_each(|(from, to)| project.dir.rename(from, &project.dir, to).unwrap());
            assert_eq!(both(&project), ["1", "2"]);
        }
    }
}
