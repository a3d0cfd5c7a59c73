//! The kinds of level. Each knows its own solution, and the one change that makes its twin impossible.

use glam::{IVec2, Vec3, Vec3Swizzles};
use serde_json::json;

use super::builder::{Builder, HAZARD_SCRIPT, Move, Scheme};
use crate::game::{block, scripted, trigger, with};

type Family = (&'static str, fn(&mut Builder));

pub const FAMILIES: [Family; 7] = [
    ("mazes", maze),
    ("gaps", gaps),
    ("climbs", climbs),
    ("floors", floors),
    ("hazards", hazards),
    ("movers", movers),
    ("doors", doors),
];

fn begin(it: &mut Builder, width: f32) {
    it.at.x = -1.5;
    it.floor(4.0, width);
}

fn finish(it: &mut Builder, width: f32) {
    let middle = it.floor(4.0, width);
    it.goal(middle + Vec3::X);
}

/// Builds it from the origin, and returns the way to each cell. The last cell can be walled off.
pub fn labyrinth(
    it: &mut Builder,
    size: IVec2,
    pitch: f32,
    is_sealed: bool,
) -> impl Fn(IVec2) -> Vec<Vec3> + use<> {
    let (mut parents, mut trail) =
        (std::collections::HashMap::from([(IVec2::ZERO, IVec2::ZERO)]), vec![IVec2::ZERO]);
    while let Some(&at) = trail.last() {
        let is_free = |cell: &IVec2| {
            cell.min_element() >= 0 && cell.cmplt(size).all() && !parents.contains_key(cell)
        };
        let free = Vec::from_iter(
            [IVec2::X, IVec2::Y, -IVec2::X, -IVec2::Y]
                .map(|way| at + way)
                .into_iter()
                .filter(is_free),
        );
        match free.get(it.pick(free.len())) {
            Some(next) => trail.push(parents.insert(*next, at).map_or(*next, |_| at)),
            None => _ = trail.pop(),
        }
    }
    let place = move |cell: IVec2| (cell.as_vec2() * pitch).extend(0.0).xzy();
    let (half, top) = (it.between(0.08, 0.18), it.jump_height() + it.height + 0.6);
    it.block(Vec3::new(-pitch, -0.5, -pitch), place(size));
    for cell in (-1..size.x).flat_map(|x| (-1..size.y).map(move |z| IVec2::new(x, z))) {
        for (way, along) in [(IVec2::X, Vec3::Z), (IVec2::Y, Vec3::X)] {
            let is_open = (parents.get(&cell) == Some(&(cell + way))
                || parents.get(&(cell + way)) == Some(&cell))
                && !(is_sealed && cell + way == size - 1);
            if !is_open && (cell + way).min_element() >= 0 {
                let (middle, reach) =
                    (place(cell).midpoint(place(cell + way)), along * pitch / 2.0 + half);
                it.block(middle - reach.with_y(0.0), middle + reach.with_y(top));
            }
        }
    }
    move |cell| {
        Vec::from_iter(
            std::iter::successors(Some(cell), |at| (*at != IVec2::ZERO).then(|| parents[at]))
                .map(place),
        )
        .into_iter()
        .rev()
        .collect()
    }
}

fn maze(it: &mut Builder) {
    let (size, pitch) = (
        IVec2::new(4 + it.pick(6) as i32, 4 + it.pick(6) as i32),
        2.0 * it.radius + it.between(0.8, 2.0),
    );
    let way = labyrinth(it, size, pitch, it.is_twin)(size - 1);
    it.solution.extend(way.iter().copied().map(Move::Go));
    it.goal(way[way.len() - 1]);
}

fn gaps(it: &mut Builder) {
    begin(it, 3.0);
    let count = 3 + it.pick(4);
    let (widest, impossible) = (it.pick(count), it.pick(count));
    for number in 0..count {
        let (rise, share) = (it.between(-1.5, 0.6 * it.jump_height()), it.between(0.35, 0.9));
        let gap = if it.is_twin && number == impossible {
            it.impossible_gap(rise)
        } else {
            it.longest_jump(rise) * if number == widest { 0.9 } else { share }
        };
        let (shift, length, width) = (it.aside(0.4), it.between(1.4, 4.0), it.between(1.2, 3.0));
        it.solution.push(Move::Go(it.at - Vec3::X));
        it.at += Vec3::new(gap, rise, shift);
        it.solution.push(Move::Jump(it.at + Vec3::X * 0.5));
        // A twin's next platform is long, so that a higher one before it is no shortcut.
        it.floor(length + if it.is_twin && number + 1 == impossible { 12.0 } else { 0.0 }, width);
    }
    finish(it, 3.0);
}

fn climbs(it: &mut Builder) {
    let width = it.between(1.2, 3.0);
    begin(it, width);
    let count = 3 + it.pick(4);
    let impossible = it.pick(count);
    for number in 0..count {
        let (kind, from, share) = (it.pick(4), it.at, it.between(0.0, 1.0));
        match kind {
            _ if it.is_twin && number == impossible => {
                it.floor(12.0, width);
                it.at.y += it.jump_height() + it.radius + 0.5;
                it.block(
                    it.at - Vec3::new(0.0, 6.0, width / 2.0),
                    it.at + Vec3::new(0.5, 0.0, width / 2.0),
                );
            }
            0 => {
                for _ in 0..4 + (share * 8.0) as u32 {
                    it.at.y += 0.15 + 0.17 * share;
                    it.floor(0.5 - 0.18 * share, width);
                }
            }
            1 | 2 => {
                it.at += Vec3::new(
                    4.0,
                    4.0 * (12.0 + 28.0 * share).to_radians().tan()
                        * if kind == 1 { 1.0 } else { -0.5 },
                    0.0,
                );
                it.ramp(from, it.at, width);
            }
            _ => {
                it.solution.push(Move::Go(from - Vec3::X * 1.5));
                it.at.y += (0.5 + 0.4 * share) * it.jump_height();
                it.solution.push(Move::Jump(it.at + Vec3::X * 0.6));
            }
        }
        let middle = it.floor(3.0, width);
        it.solution.push(Move::Go(middle));
    }
    finish(it, width);
}

fn floors(it: &mut Builder) {
    let (count, storey, width) = (
        2 + it.pick(3),
        it.jump_height().max(it.height) + it.between(1.3, 2.0),
        it.between(1.3, 2.2),
    );
    let (length, depth) =
        (storey / it.between(20.0, 35.0).to_radians().tan() + 4.0, it.between(3.0, 5.0));
    for level in 0..count {
        let (y, side) = (level as f32 * storey, if level % 2 == 0 { 1.0 } else { -1.0 });
        it.block(Vec3::new(-2.0, y - 0.3, -depth), Vec3::new(length, y, depth));
        let (z, ends) = (
            side * (depth + width / 2.0 + 0.3),
            if side > 0.0 { [0.0, length - 2.0] } else { [length - 2.0, 0.0] },
        );
        if level + 1 == count {
            let spot = Vec3::new(it.between(-1.0, length - 1.0), y, it.aside(depth - 1.0));
            it.goal(spot);
        } else if !(it.is_twin && level + 2 == count) {
            let [low, high] = [Vec3::new(ends[0], y, z), Vec3::new(ends[1], y + storey, z)];
            it.ramp(low, high, width);
            let [first, last] = [low - Vec3::X * side, high + Vec3::X * side];
            for landing in [first, last] {
                it.block(
                    landing - Vec3::new(1.0, 0.3, width / 2.0 + 0.3),
                    landing + Vec3::new(1.0, 0.0, width / 2.0 + 0.3),
                );
            }
            it.solution.extend(
                [
                    first.with_z(side * (depth - 1.0)),
                    first,
                    last,
                    last.with_z(side * (depth - 1.0)),
                ]
                .map(Move::Go),
            );
        }
    }
}

fn hazards(it: &mut Builder) {
    let width = it.between(3.0, 5.0);
    begin(it, width);
    let count = 3 + it.pick(3);
    let impossible = it.pick(count);
    for number in 0..count {
        let (from, kind, share) = (it.at, it.pick(4), it.between(0.0, 1.0));
        let across = Vec3::Z * (width / 2.0 + 2.0);
        it.solution.push(Move::Go(from - Vec3::X * 1.2));
        match kind {
            _ if it.is_twin && number == impossible => {
                let length = it.impossible_gap(0.0);
                it.hazard(from - across, from + across + Vec3::new(length, 0.1, 0.0));
                it.floor(length, width);
            }
            0 if it.scheme != Scheme::SideOn => {
                let side = if share < 0.5 { 1.0 } else { -1.0 };
                let passage = side * (width / 2.0 - 0.9 - it.radius);
                it.hazard(from - across * side, from + Vec3::new(2.0, 6.0, passage));
                let lane = from + Vec3::Z * side * (width / 2.0 - 0.3);
                it.solution.extend([lane - Vec3::X, lane + Vec3::X * 3.0].map(Move::Go));
                it.floor(2.0, width);
            }
            0 | 1 => {
                let length = (0.35 + 0.45 * share) * (it.longest_jump(0.1) - 3.2 * it.radius);
                it.hazard(from - across, from + across + Vec3::new(length, 0.1, 0.0));
                it.solution.push(Move::Jump(from + Vec3::X * (length + 1.0)));
                it.floor(length, width);
            }
            _ => {
                let (place, size, travel) = if kind == 2 {
                    (
                        from + Vec3::new(0.6, 1.5, -width / 2.0 - 1.0),
                        [1.0, 3.0, 1.5],
                        Vec3::Z * (width + 2.0),
                    )
                } else {
                    (from + Vec3::new(0.6, -3.5, 0.0), [1.2, 5.0, width + 2.0], Vec3::Y * 4.0)
                };
                it.shuttle(
                    trigger(block("Blade", place.into(), size), "hazard"),
                    travel,
                    if kind == 2 { 1.5 + 2.0 * share } else { 1.0 + 0.7 * share },
                    HAZARD_SCRIPT,
                );
                it.solution.push(Move::Timed(vec![Move::Go(from + Vec3::X * 2.2)]));
                it.floor(1.2, width);
            }
        }
        it.floor(3.5, width);
    }
    finish(it, width);
}

fn movers(it: &mut Builder) {
    begin(it, 3.0);
    let count = 1 + it.pick(3);
    let impossible = it.pick(count);
    for number in 0..count {
        let (from, name, side, kind) =
            (it.at, format!("Platform {number}"), it.between(1.8, 3.0), it.pick(3));
        let (gap, speed, far) = (
            it.between(0.05, 0.5) * it.longest_jump(0.0).min(4.0),
            it.between(1.0, 2.5),
            it.impossible_gap(0.0) + it.between(0.5, 3.0),
        );
        let travel = match kind {
            0 => Vec3::Y * (it.jump_height() + it.between(1.5, 4.0)),
            1 if it.scheme != Scheme::SideOn => Vec3::new(far, 0.0, it.aside(5.0)),
            _ => Vec3::new(far, it.between(-1.0, 1.0), 0.0),
        };
        let start = from + Vec3::new(gap + side / 2.0, -0.15, 0.0);
        it.shuttle(block(&name, start.into(), [side, 0.3, side]), travel, speed, "");
        // A player on the platform also gets its speed, and can jump from any height along its
        // path.
        let more =
            if it.is_twin && number == impossible { it.impossible_gap(-1.0) + 2.0 } else { 0.0 };
        it.at = from + travel + Vec3::X * (2.0 * gap + side + more);
        it.solution.extend([
            Move::Go(from - Vec3::X * 0.7),
            Move::Timed(vec![Move::Board(name)]),
            Move::Timed(vec![Move::Jump(it.at + Vec3::X)]),
        ]);
        it.floor(if it.is_twin { 14.0 } else { 4.0 }, 3.0);
    }
    finish(it, 3.0);
}

fn doors(it: &mut Builder) {
    let (size, pitch, kind) = (
        IVec2::new(3 + it.pick(3) as i32, 3 + it.pick(3) as i32),
        it.between(2.4, 3.4),
        it.pick(3),
    );
    let way_to = labyrinth(it, size, pitch, false);
    let way = way_to(size - 1);
    let (door, goal) = (way[way.len() - 2].midpoint(way[way.len() - 1]), way[way.len() - 1]);
    let cells = (0..size.x).flat_map(|x| (0..size.y).map(move |z| IVec2::new(x, z)));
    let near = Vec::from_iter(cells.map(&way_to).filter(|it| it.len() > 1 && !it.contains(&goal)));
    for _ in 0..it.pick(5) {
        let cell = &near[it.pick(near.len())];
        let coin =
            trigger(block("Coin", (cell[cell.len() - 1] + Vec3::Y * 0.6).into(), [0.3; 3]), "coin");
        it.add(scripted(
            coin,
            "on trigger_enter \"player\"\n emit \"coin_collected\"\n destroy self\nend\n",
        ));
    }
    let to_key = near[it.pick(near.len())].clone();
    let place = if it.is_twin { goal + (goal - door) * 0.5 } else { to_key[to_key.len() - 1] };
    let (opener, opens) = [
        (
            "on trigger_enter \"player\"\n emit \"unlocked\"\n destroy self\nend\n",
            "on event \"unlocked\"\n destroy self\nend\n",
        ),
        (
            "on trigger_enter \"player\"\n other.has_it = true\n destroy self\nend\n",
            "var is_open = false\non collide \"player\"\n if other.has_it then is_open = true end\nend\non tick\n if is_open and self.position.y > -9 then move self by (0, -5 * dt, 0) end\nend\n",
        ),
        (
            "on tick\n if key_pressed(\"e\") or USE then\n  if distance(self, find(\"Player\")) < 1.3 then emit \"unlocked\" end\n end\nend\n",
            "on event \"unlocked\"\n wait 0.5\n self.enabled = false\nend\n",
        ),
    ][kind];
    let opener = opener.replace(
        "USE",
        if matches!(it.scheme, Scheme::Rebound) { "false" } else { "pressed(\"interact\")" },
    );
    it.add(scripted(
        with(
            block("Orb", (place + Vec3::Y * 0.7).into(), [0.4; 3]),
            json!({"components": {"collider": {"isTrigger": true}}}),
        ),
        &opener,
    ));
    let half = Vec3::splat(pitch / 2.0) - (goal - door).abs() * 0.85;
    it.add(scripted(
        Builder::solid(
            "Slab",
            door - half.with_y(0.0),
            door + half.with_y(it.jump_height() + it.height + 0.6),
        ),
        opens,
    ));
    let back = to_key.iter().rev().copied().map(Move::Go);
    it.solution.extend(
        to_key
            .iter()
            .copied()
            .map(Move::Go)
            .chain([Move::Use])
            .chain(back)
            .chain(way.into_iter().map(Move::Go)),
    );
    it.goal(goal);
}
