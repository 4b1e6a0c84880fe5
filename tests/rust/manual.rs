//! The page on settings says what the code does.

use std::collections::BTreeMap;

use toolberth::HostOptions;

use crate::support::*;

const PAGE: &str = include_str!("../../docs/settings.md");

#[test]
fn every_option_is_listed_with_its_default() {
    let cells = PAGE.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | "));
    let listed: BTreeMap<_, _> = cells.map(|(name, rest)| (name, rest.split(" |").next().unwrap())).collect();
    let defaults = format!("{:#?}", HostOptions::default());
    let fields = defaults.lines().filter_map(|line| line.strip_prefix("    ")?.split_once(": "));
    let mut numbers = 0;
    for (name, value) in fields {
        let stated = listed.get(name).unwrap_or_else(|| panic!("`{name}` is not listed"));
        let (digits, unit) = stated.split_once(' ').unwrap_or((stated, ""));
        if let Ok(number) = digits.replace(',', "").parse::<f64>() {
            let number = number
                * [("KiB", 1024.0), ("MiB", 1024.0 * 1024.0)]
                    .iter()
                    .find(|(name, _)| *name == unit)
                    .map_or(1.0, |unit| unit.1);
            let spellings = [format!("{number},"), format!("{number}s,"), format!("{}ms,", number * 1000.0)];
            assert!(spellings.contains(&value.to_owned()), "`{name}` is {value} not {stated}");
            numbers += 1;
        }
    }
    assert!(numbers > 20);
}

#[tokio::test]
async fn the_example_file_opens_without_problems() {
    let (home, example) = (new_home(), PAGE.split("```json").nth(1).unwrap().split("```").next().unwrap());
    std::fs::write(home.path().join("settings.json"), example).unwrap();
    let host = open(at_home(home.path()));
    assert_eq!((status_of(&host, "git").problems, host.assistants().unwrap()[0].servers.len()), (vec![], 1));
}
