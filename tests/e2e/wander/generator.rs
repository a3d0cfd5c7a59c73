//! Random scripts that compile and mostly run. They lean on what is easy to get wrong: copies of
//! lists and maps, mixed types, waits in loops, and transforms in a hierarchy.

use playcrew_sandbox::Random;

/// A capital letter after `$` is replaced by one of its forms. The first is the plainest.
const GRAMMAR: &[(char, &[&str])] = &[
    (
        'N',
        &[
            "n",
            "k",
            "3",
            "-2",
            "0.5",
            "frame",
            "time",
            "random()",
            "($N + $N)",
            "($N - $N)",
            "($N * 0.5)",
            "($N % 3)",
            "($N % (abs($N) + 1))",
            "($N / 4)",
            "(- $N)",
            "floor($N)",
            "sqrt($N)",
            "min($N, $N)",
            "max($N, $N, 1)",
            "$L.length",
            "$S.length",
            "$V.x",
            "(true + $N)",
            "twice($N)",
            "grow($L)",
            "bump()",
            "m.get('n', 1)",
            "distance($E, $E)",
            "grid[$I][$I]",
        ],
    ),
    ('I', &["0", "1", "-1", "frame % 2"]),
    (
        'S',
        &[
            "s",
            "t",
            "'é'",
            "\"<{$A}>\"",
            "($S + $N)",
            "$S.slice(1, 6)",
            "$S.upper()",
            "str($A).slice(0, 9)",
            "$E.name",
        ],
    ),
    (
        'L',
        &[
            "l",
            "a",
            "grid[$I]",
            "m.list",
            "[$N, $S]",
            "K",
            "($L + [$A]).slice(-3)",
            "same($L)",
            "m.keys()",
        ],
    ),
    ('P', &["l", "a", "grid[$I]", "m.list", "self.l"]),
    (
        'V',
        &[
            "(1, 2, 3)",
            "$E.position",
            "$E.rotation",
            "$E.transform.scale",
            "world_position($E)",
            "forward($E)",
            "($V - $V)",
            "($V * 0.5)",
            "(sin($N), 1)",
        ],
    ),
    ('E', &["self", "find('Subject')", "find('Child')", "find('Other')"]),
    ('A', &["none", "$N", "$S", "$L.slice(0, 2)", "$V", "$B", "x", "$E", "{a: $N}"]),
    (
        'B',
        &[
            "true",
            "$N < $N",
            "$N >= $N",
            "$A == $A",
            "x != none",
            "not x",
            "($B and $B)",
            "($B or $B)",
            "$A in $L",
            "$S < $S",
            "$S == $S",
            "s[0] == 'a'",
            "$A == 'é'",
            "chance(0.5)",
        ],
    ),
    (
        'X',
        &[
            "log $A",
            "n = $N % 100",
            "k = $N % 100",
            "x = $A",
            "s = $S.slice(-20)",
            "t += $S.slice(0, 3)",
            "l = $L",
            "a = $L",
            "a = longer(a)",
            "if l.length < 6 then l += [$A] end",
            "if a.length < 6 then a = a + [$L.slice(0, 1)] end",
            "m.list = $L",
            "m[$S.slice(0, 1)] = $A",
            "m.remove($S)",
            "log [m[$S], m.get(t, 0), m.n]",
            "m.n = $N % 9",
            "let got = m.get('list', []) got.push(2) log [got, m]",
            "grid[$I][$I] = $N % 9",
            "grid[$I] = [$N % 9, 2]",
            "let copy = grid copy[0][1] = 7 log [copy, grid]",
            "let copy = m copy.list.push(1) log [copy, m]",
            "if l.length < 6 then l.push($A) end",
            "if a.length < 6 then a.push($A) end",
            "m.list.push($N) m.list.remove_at(0)",
            "$P.reverse()",
            "log [$P, $P.reverse(), $P]",
            "if l then log l.pop() end",
            "if a then a[0] = $N end",
            "log [l, a, m, grid, s, t]",
            "if $B then $X else\n$X end",
            "for i in 0..3 k += i $X end",
            "for item in $L.slice(0, 3) $X log item end",
            "for row in grid grid[1][0] = $N % 9 row[0] = 1 log row end",
            "for key, value in {a: l, b: a} $X log [key, value] end",
            "repeat 2 times $X if $B then break end $X end",
            "wait frames 2",
            "wait 0.02 seconds",
            "wait until frame % 3 == 0",
            "emit 'ping' with [$L, $N] to self",
            "$E.position = normalize($V)",
            "$E.position.y += 0.25",
            "$E.transform.scale = (1, 2, 1)",
            "rotate $E by (5, $N % 30, 0)",
            "move $E by normalize($V)",
            "move $E toward $E at 9",
            "look $E at $V",
            "teleport($E, normalize($V))",
            "set_parent(find('Other'), self)",
            "set_parent(find('Other'), none)",
            "log nearest('thing')",
            "log raycast($E, (0, -1, 0))",
            "repeat 40 times x = [\"{k} of garbage\", (k, k, k)] end",
        ],
    ),
    (
        'W',
        &[
            "i",
            "j",
            "given",
            "0",
            "3",
            "-2",
            "frame",
            "a.length",
            "67108865",
            "4503599627370495",
            "($W + $W)",
            "($W - $W)",
            "($W * $W)",
            "($W % 7)",
            "($W % (i + 1))",
        ],
    ),
    (
        'Y',
        &[
            // The angle shows the sign of a zero.
            "log [$W, atan2($W, -1)]",
            "log $W % 1000",
            "j = $W",
            "j += $W % 5",
            "j -= $W",
            "j = j * 3 + 1",
            "given += i",
            "log a[$W % 3]",
            "a[$W % 3] = $W",
            "if a.length < 6 then a.push($W) end",
            "if $W < $W then $Y else\n$Y end",
            "if $W == $W or $W >= 0.5 then $Y end",
            "for q in $W % 3..5 step i + 1 log q $Y end",
            "repeat $W % 4 times $Y end",
        ],
    ),
];

/// Returns its argument, but hides it from the optimisations. Going through a list erases the
/// value's inferred type and forces a copy before any change. Writing a transform field drops the
/// entity from the runtime's cache, so its later reads and writes go to the host.
const OPAQUE: &str = "
    fn opaque(value)
      for it in [self, find('Child'), find('Other')] it.transform.rotation = it.transform.rotation end
      return [value][0]
    end";

/// The expressions that the letters in `wrapped` stand for are passed through `opaque`.
fn expand(form: &str, random: &mut Random, depth: u32, wrapped: &[char]) -> String {
    let mut pieces = form.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (_, forms) = GRAMMAR.iter().find(|(letter, _)| piece.starts_with(*letter)).unwrap();
        let choice = random.draw() as usize % forms.len();
        let form = if depth == 0 && forms[choice].contains('$') { forms[0] } else { forms[choice] };
        let inner = expand(form, random, depth.saturating_sub(1), wrapped);
        text += &if piece.starts_with(wrapped) { format!("opaque({inner})") } else { inner };
        text += &piece[1..];
    }
    text
}

pub fn script(seed: u64) -> String {
    generate(seed, &[])
}

/// The same script as [`script`], in a form that the compiler and the runtime cannot optimise.
pub fn opaque_script(seed: u64) -> String {
    generate(seed, &['N', 'S', 'L', 'V']) + OPAQUE
}

/// A script of sums that the compiler may do on integers, and the same one with none that it can.
pub fn whole_number_scripts(seed: u64) -> [String; 2] {
    let form = "
        fn count(given)
          let j = 1 let a = [1, 2] + [3]
          for i in 0..4
            $Y\n$Y\n$Y\n$Y
          end
          log [j, given, a]
        end
        on tick count(frame % 9) count(2) end";
    [&[][..], &['W']].map(|wrapped| expand(form, &mut Random::guest(seed), 4, wrapped) + OPAQUE)
}

fn generate(seed: u64, wrapped: &[char]) -> String {
    let locals = "let k = 1 let a = [1] let t = 'a' let x = none -- locals\n";
    let block = format!("{locals}$X\n$X $X\n$X;$X\n $X");
    let whole = format!(
        "const K = [1, [2]] var n = 1 var s = 'abc' var l = [1, 2] var grid = [[1, 2], [3, 4]] var m = {{list: [0]}}
        fn twice(value) return value * 2 end   // any number
        fn longer(items) if items.length < 6 then items += [n] end items.reverse() return items end
        fn same(items) return items end
        fn grow(items) items.push(1) return items.length end
        fn bump() grid[0].reverse() if l.length < 6 then l.push(n) end return 1 end
        on tick {block} end
        on event 'ping' {locals} data[0].push(1) log data end
        state A on tick {block} if frame % 7 == 0 then go to B end end end
        state B on enter {block} go to A end end"
    );
    expand(&whole, &mut Random::game(seed), 3, wrapped)
}
