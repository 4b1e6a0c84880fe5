//! Divides the bytes that a reply has left among the results of one round, for `Dispatch::share_out`.

/// The most that each result may keep so that all fit in `available`. Small ones stay whole and large ones share the
/// rest evenly, so the order in which they came makes no difference. `None` if all fit as they are.
pub(super) fn fair_share(sizes: impl IntoIterator<Item = usize>, mut available: usize) -> Option<usize> {
    let mut sizes: Vec<_> = sizes.into_iter().collect();
    sizes.sort_unstable();
    for (place, size) in sizes.iter().enumerate() {
        let share = available / (sizes.len() - place);
        if *size > share {
            return Some(share);
        }
        available -= size;
    }
    None
}

#[test]
fn small_results_stay_whole_and_large_ones_share_the_rest() {
    for (sizes, available, share) in [
        (&[][..], 0, None),
        (&[40, 60], 100, None),
        (&[10, 500, 500], 100, Some(45)),
        (&[500, 10, 500], 100, Some(45)),
        (&[500], 0, Some(0)),
    ] {
        assert_eq!(fair_share(sizes.iter().copied(), available), share, "{sizes:?}");
    }
}
