//! The three sides of a merge that git has stopped in.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use playcrew_project::{Code, ProjectPath, Result};

use super::{Contents, Side};

pub struct Merge {
    root: PathBuf,
    /// The base, ours and theirs. Unrelated branches have no base.
    commits: [Option<String>; 3],
    /// Under `studio/` or `agents/`.
    pub has_conflicts: bool,
}

fn git(root: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    // A repository's configuration could otherwise name programs for git to run.
    let no_hooks = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];
    let failed =
        |why: &str| Code::IoError.error(format!("`git {}` failed: {}", arguments[0], why.trim()));
    let output = playcrew_project::child::command("git")
        .args(no_hooks)
        .args(arguments)
        .current_dir(root)
        .stdin(Stdio::null())
        .output();
    let output = output.map_err(|cause| failed(&cause.to_string()))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(failed(&String::from_utf8_lossy(&output.stderr)))
    }
}

impl Merge {
    /// Finds a merge, rebase or cherry-pick in progress. It is `None` outside a repository, or
    /// without git.
    pub fn under_way(root: &Path) -> Result<Option<Self>> {
        let line = |arguments: &[&str]| {
            git(root, arguments).ok().map(|out| String::from_utf8_lossy(&out).trim().to_owned())
        };
        let commit = |name: &str| line(&["rev-parse", "--quiet", "--verify", name]);
        let (base, theirs) = match (
            commit("MERGE_HEAD"),
            commit("CHERRY_PICK_HEAD").or_else(|| commit("REBASE_HEAD")),
        ) {
            (Some(theirs), _) => (line(&["merge-base", "HEAD", &theirs]), theirs),
            (None, Some(theirs)) => (commit(&format!("{theirs}^")), theirs),
            (None, None) => return Ok(None),
        };
        let has_conflicts =
            !git(root, &["ls-files", "--unmerged", "--", "studio", "agents"])?.is_empty();
        Ok(Some(Self {
            root: root.into(),
            commits: [base, Some("HEAD".into()), Some(theirs)],
            has_conflicts,
        }))
    }

    pub fn sides(&self) -> Result<[Side; 3]> {
        let [base, ours, theirs] = self
            .commits
            .each_ref()
            .map(|commit| commit.as_ref().map_or(Ok(Side::default()), |it| self.side(it)));
        Ok([base?, ours?, theirs?])
    }

    fn side(&self, commit: &str) -> Result<Side> {
        let names = git(
            &self.root,
            &["ls-tree", "-r", "-z", "--name-only", commit, "--", "studio", "agents"],
        )?;
        let read = |name: &str| {
            let (path, bytes) = (
                ProjectPath::new(name)?,
                git(&self.root, &["cat-file", "blob", &format!("{commit}:./{name}")])?,
            );
            Ok((
                path.clone(),
                Contents::read(&path, bytes)
                    .map_err(|error| error.at(format!("in the commit {commit}")))?,
            ))
        };
        String::from_utf8_lossy(&names)
            .split_terminator('\0')
            .filter(|name| !name.contains("/.") && !name.starts_with(crate::playtests::INPUTS))
            .map(read)
            .collect::<Result<_>>()
            .map(Side)
    }

    /// Stages the files. Otherwise a second repair would start from the commits again, and undo
    /// later work.
    pub fn mark_resolved(&self) -> Result<()> {
        let mut folders = ["studio", "agents"].into_iter().filter(|it| self.root.join(it).exists());
        folders.try_for_each(|folder| git(&self.root, &["add", "--", folder]).map(drop))
    }
}
