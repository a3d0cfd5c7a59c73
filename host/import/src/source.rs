//! Reads an exported level, and the buffers, materials and textures that it refers to.

use std::path::Path;
use std::sync::Arc;

use playcrew_project::{Code, Error, Project, ProjectPath, Result};
use playcrew_scene::{Inputs, ModelFile, SceneFile, picture};

/// How many folders up a level may reach for its textures.
const MAX_PARENT_STEPS: usize = 8;

pub struct Source {
    pub title: String,
    /// As the user gave it.
    pub(crate) path: String,
    pub(crate) file: ModelFile,
    pub(crate) bytes: Arc<[u8]>,
    extension: String,
    /// The files that the level refers to, each with the reference as written.
    referenced_files: Vec<(String, Arc<[u8]>)>,
}

fn export_steps(extension: &str) -> Option<(&'static str, &'static str)> {
    Some(match extension {
        "tscn" | "scn" | "escn" | "godot" => (
            "Godot",
            "open the scene in Godot, choose Scene > Export As > glTF 2.0 Scene, and save it as .glb",
        ),
        "unity" | "prefab" | "unitypackage" => (
            "Unity",
            "add the glTFast package (com.unity.cloud.gltfast) in Unity, open the scene, and choose File > Export Scene > glTF-Binary (.glb); it leaves out colliders, terrain and hidden objects, so give those visible meshes first",
        ),
        "umap" | "uasset" | "uproject" => (
            "Unreal",
            "enable the glTF Exporter plugin in Unreal, open the level, choose File > Export All, and save it as .glb",
        ),
        "bsp" => ("compiled Quake", "give the .map file that it was compiled from"),
        "blend1" => (
            "Blender",
            "in Blender choose File > Export > glTF 2.0, tick Include > Custom Properties and Apply Modifiers, and save it as .glb",
        ),
        "dae" | "usd" | "usdc" | "usdz" | "max" | "ma" | "mb" => (
            "modelling tool's",
            "export it as glTF 2.0 (.glb) from its own program, or import it into Blender and choose File > Export > glTF 2.0",
        ),
        _ => return None,
    })
}

fn read(what: &str, path: &Path) -> Result<Arc<[u8]>> {
    let missing = || Code::NotFound.error(format!("the {what} {} is missing", path.display()));
    let full = path.canonicalize().map_err(|_| missing())?;
    let (folder, name) = full.parent().zip(full.file_name()).ok_or_else(missing)?;
    Ok(Project::open(folder)?
        .read(&ProjectPath::new(name.to_string_lossy())?)?
        .ok_or_else(missing)?
        .into())
}

fn parent_steps(reference: &str) -> usize {
    reference.split(['/', '\\']).filter(|part| *part == "..").count()
}

impl Source {
    /// Opens a file anywhere on the user's machine.
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(path, |what, name| read(what, &path.with_file_name(name.replace('\\', "/"))))
    }

    /// Opens a file in a project, and follows no reference that leads out of it.
    pub fn in_project(path: &ProjectPath, inputs: &mut Inputs) -> Result<Self> {
        Self::read(Path::new(path.as_str()), |what, name| {
            inputs.required(what, &path.sibling(name)?)
        })
    }

    /// `read_beside` takes the kind of a file, for errors, and its path from the level's folder.
    fn read(
        path: &Path,
        mut read_beside: impl FnMut(&str, &str) -> Result<Arc<[u8]>>,
    ) -> Result<Self> {
        let [title, extension] = [path.file_stem(), path.extension()]
            .map(|it| it.unwrap_or_default().to_string_lossy().into_owned());
        let extension = extension.to_lowercase();
        if let Some((program, steps)) = export_steps(&extension) {
            return Err(Code::InvalidFile
                .error(format!(
                    "{} is a {program} file, and a level has to be exported first",
                    path.display()
                ))
                .hint(steps));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (bytes, mut referenced_files) = (read_beside("level", &name)?, Vec::new());
        let deep =
            ProjectPath::new(format!("{}level.{extension}", "in/".repeat(MAX_PARENT_STEPS)))?;
        let mut fetch = |what: &str, reference: &str| {
            // Otherwise an untrusted level could make us copy any of the user's files into a
            // project.
            if !["bin", "glbin", "glbuf", "mtl"]
                .contains(&deep.sibling(reference)?.extension().as_str())
            {
                return Err(Code::PermissionDenied
                    .error(format!("the {what} {reference} is not a .bin or .mtl file")));
            }
            read_beside(what, reference)
                .inspect(|bytes| referenced_files.push((reference.to_owned(), bytes.clone())))
        };
        let mut file =
            ModelFile::read(&deep, &bytes, &mut fetch).map_err(|error| error.at(path.display()))?;
        for (reference, kept_as) in std::mem::take(&mut file.textures) {
            let bytes = read_beside("texture", &reference)
                .or_else(|error| read_beside("texture", &kept_as).map_err(|_| error));
            match bytes.and_then(|it| picture::decode(&reference, &it).map(|_| it)) {
                Ok(bytes) => referenced_files.push((kept_as, bytes)),
                Err(Error { message, .. }) => {
                    file.warnings.push(format!("{message}, so it is left out"))
                }
            }
        }
        Ok(Self {
            title,
            path: path.display().to_string(),
            file,
            bytes,
            extension,
            referenced_files,
        })
    }

    /// Names the source after `original`, the user's file from which it was just exported.
    pub fn exported_from(self, original: &Path) -> Self {
        Self {
            title: original.file_stem().unwrap_or_default().to_string_lossy().into(),
            path: original.display().to_string(),
            ..self
        }
    }

    pub(crate) fn is_a_map(&self) -> bool {
        self.extension == "map"
    }

    /// The files to copy into the project, starting with the level itself.
    pub(crate) fn copies(&self, scene: &ProjectPath) -> Result<Vec<(ProjectPath, Arc<[u8]>)>> {
        let stem = scene.as_str().trim_start_matches("scenes/").trim_end_matches(SceneFile::SUFFIX);
        let depth = self
            .referenced_files
            .iter()
            .map(|(reference, _)| parent_steps(reference))
            .max()
            .unwrap_or(0);
        let level = ProjectPath::new(format!(
            "models/imported/{stem}/{}level.{}",
            "in/".repeat(depth.min(MAX_PARENT_STEPS)),
            self.extension
        ))?;
        let copy = |(reference, bytes): &(String, Arc<[u8]>)| {
            Ok((level.sibling(reference)?, bytes.clone()))
        };
        [Ok((level.clone(), self.bytes.clone()))]
            .into_iter()
            .chain(self.referenced_files.iter().map(copy))
            .collect()
    }
}
