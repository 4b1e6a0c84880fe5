//! Where apps keep their lists: for finding them, and for telling from a path whose list it is.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::dialect::{self, Dialect};
use super::{FoundList, ImportSource};

/// A path below some folder. A part that ends in `*` matches any ending.
pub(super) enum Place {
    Home(&'static str),
    /// Below the platform's folder for settings.
    App(&'static str),
    Project(&'static str),
    /// A file name that only one app uses.
    Anywhere(&'static str),
}

impl Place {
    fn parts(&self) -> std::str::Split<'static, char> {
        let (Self::Home(path) | Self::App(path) | Self::Project(path) | Self::Anywhere(path)) = self;
        path.split('/')
    }

    /// The folder below which `path` is this place.
    fn base_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.parts().rev().try_fold(path, |path, part| if fits(part, path) { path.parent() } else { None })
    }

    fn files_below(&self, base: &Path) -> Vec<PathBuf> {
        self.parts().fold(vec![base.to_owned()], |folders, part| {
            if !part.ends_with('*') {
                return folders.iter().map(|folder| folder.join(part)).collect();
            }
            let children = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
            let mut paths: Vec<_> = children.map(|child| child.path()).filter(|path| fits(part, path)).collect();
            paths.sort();
            paths
        })
    }
}

fn fits(part: &str, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    part.strip_suffix('*').map_or(name.eq_ignore_ascii_case(part), |start| name.starts_with(start))
}

/// What a path says about its list.
#[derive(Default)]
pub(super) struct ListLocation {
    pub dialect: Option<&'static Dialect>,
    /// The project that the list belongs to, if it is not the user's own.
    pub project: Option<PathBuf>,
    /// The folder that holds the file.
    pub folder: Option<PathBuf>,
}

pub(super) fn recognise(path: &Path) -> ListLocation {
    let home = dirs::home_dir();
    let places = dialect::ALL.iter().flat_map(|dialect| dialect.places.iter().map(move |place| (dialect, place)));
    let found = places.filter_map(|(dialect, place)| Some((dialect, place, place.base_of(path)?)));
    let is_project = |place: &Place, base: &Path| matches!(place, Place::Project(_)) && Some(base) != home.as_deref();
    let best = found.max_by_key(|(_, place, base)| (place.parts().count(), is_project(place, base)));
    ListLocation {
        dialect: best.map(|(dialect, ..)| dialect),
        project: best.filter(|(_, place, base)| is_project(place, base)).map(|(.., base)| base.to_owned()),
        folder: path.parent().map(Path::to_owned),
    }
}

/// The user's lists, and those of `project`. A file without servers is left out; one that cannot be read is not.
pub(crate) fn find_lists(project: Option<&Path>, max_bytes: usize) -> Vec<FoundList> {
    let home = dirs::home_dir();
    let app = dirs::config_dir();
    let project = project.and_then(|project| std::path::absolute(project).ok());
    let is_empty =
        |path: &Path| super::read(&ImportSource::path(path), max_bytes).is_ok_and(|list| list.rows.is_empty());
    let mut seen = HashSet::new();
    let mut lists = Vec::new();
    for dialect in dialect::ALL {
        for place in dialect.places {
            let base = match place {
                Place::Home(_) => &home,
                Place::App(_) => &app,
                Place::Project(_) => &project,
                Place::Anywhere(_) => continue,
            };
            for path in base.iter().flat_map(|base| place.files_below(base)) {
                if path.is_file() && path.canonicalize().is_ok_and(|real| seen.insert(real)) && !is_empty(&path) {
                    lists.push(FoundList { app: dialect.app.into(), dialect: dialect.id.into(), path });
                }
            }
        }
    }
    lists
}
