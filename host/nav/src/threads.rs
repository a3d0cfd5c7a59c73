//! Shares out the building of a surface. The pool is not used, since a thread that waits for it may
//! take up a run that needs this surface.

/// The results of `work` for each number below `count`, in order. Few are held at a time.
pub fn on_threads<T: Send>(
    count: usize,
    work: &(impl Fn(usize) -> T + Sync),
) -> impl Iterator<Item = T> {
    let threads = rayon::current_num_threads();
    (0..count).step_by(threads).flat_map(move |first| {
        std::thread::scope(|scope| {
            let others = first + 1..count.min(first + threads);
            let others = Vec::from_iter(others.map(|it| scope.spawn(move || work(it))));
            let others = others.into_iter().map(|it| it.join().expect("the work does not panic"));
            Vec::from_iter([work(first)].into_iter().chain(others))
        })
    })
}
