//! `asset_download`, against a server of the test's own.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};
use zip::write::SimpleFileOptions;

use crate::game::{Game, assert_has, with};

const TRIANGLE: &str = "v 0 0 0\nv 4 0 0\nv 0 2 0\nf 1 2 3\n";

struct Server {
    host: String,
    asked: Arc<Mutex<Vec<String>>>,
}

fn zip_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_level(Some(6));
    for (name, bytes) in entries {
        match name.split_once(" -> ") {
            Some((link, target)) => zip.add_symlink(link, target, options).unwrap(),
            None => zip.start_file(name, options).map(|()| zip.write_all(bytes).unwrap()).unwrap(),
        }
    }
    zip.finish().unwrap().into_inner()
}

fn answer(path: &str, files: &[(&str, Vec<u8>)], to: &mut TcpStream) -> std::io::Result<()> {
    let mut head = |status: &str, header: String| {
        write!(to, "HTTP/1.1 {status}\r\nConnection: close\r\n{header}\r\n\r\n")
    };
    match path {
        _ if let Some(place) = path.strip_prefix("/to/") => {
            head("302 Found", format!("Content-Length: 0\r\nLocation: {place}"))
        }
        "/circle.obj" => head("302 Found", "Content-Length: 0\r\nLocation: /circle.obj".into()),
        "/huge.obj" => head("200 OK", "Content-Length: 999999999".into()),
        "/broken.obj" => head("200 OK", "Content-Length: 999".into())
            .and_then(|()| to.write_all(TRIANGLE.as_bytes())),
        "/cut.obj" => head("200 OK", "Transfer-Encoding: chunked".into())
            .and_then(|()| write!(to, "{:x}\r\n{TRIANGLE}\r\n", TRIANGLE.len())),
        "/endless.obj" | "/trickle.obj" => {
            head("200 OK", "Content-Type: text/plain".into())?;
            let is_slow = path == "/trickle.obj";
            let piece = vec![b'#'; if is_slow { 1 } else { 1 << 20 }];
            loop {
                to.write_all(&piece)?;
                std::thread::sleep(std::time::Duration::from_millis(20 * u64::from(is_slow)));
            }
        }
        _ => match files.iter().find(|it| it.0 == &path[1..]) {
            Some((_, bytes)) => head("200 OK", format!("Content-Length: {}", bytes.len()))
                .and_then(|()| to.write_all(bytes)),
            None => head("404 Not Found", "Content-Length: 0".into()),
        },
    }
}

impl Server {
    fn with(mut files: Vec<(&'static str, Vec<u8>)>) -> Self {
        files.push(("rock.obj", TRIANGLE.into()));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { host: listener.local_addr().unwrap().to_string(), asked: Arc::default() };
        let asked = server.asked.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request = Vec::from_iter(lines.take_while(|it| !it.is_empty()));
                let path = request[0].split(' ').nth(1).unwrap();
                asked.lock().unwrap().push(path.into());
                _ = answer(path, &files, &mut stream);
            }
        });
        server
    }

    fn game(&self) -> Game {
        let mut game = Game::starter();
        game.set("PLAYCREW_ALLOWED_HOSTS", &self.host);
        game
    }

    fn order(&self, path: &str, more: Json) -> Json {
        with(json!({"url": format!("http://{}/{path}", self.host), "license": "CC0"}), more)
    }

    fn asked(&self) -> usize {
        self.asked.lock().unwrap().len()
    }
}

#[test]
fn a_licence_allows_warns_or_refuses() {
    let server = Server::with(Vec::new());
    let mut game = server.game();
    for license in ["", "unknown", "All rights reserved", "Studio EULA"] {
        assert_has(
            game.refused("asset_download", server.order("rock.obj", json!({"license": license}))),
            &["license_required"],
        );
    }
    assert_eq!(server.asked(), 0);

    let placed = json!({"license": "CC-BY-4.0", "author": "A Carver", "create_entity": "Rock", "position": [1, 2, 3]});
    let got = game.call("asset_download", server.order("rock.obj", placed));
    assert_eq!(
        (&got["files"], &got["size"], &got["warnings"]),
        (&json!(["downloads/rock/rock.obj"]), &json!([1, 0.5, 0]), &Json::Null)
    );
    assert_has(
        game.call("entity_get", json!({"entity": "Rock"})),
        &["asset:downloads/rock/rock.obj"],
    );
    // An undo takes the entity away, and leaves the file with its credit.
    game.call("history", json!({"action": "undo"}));
    game.refused("entity_get", json!({"entity": "Rock"}));
    let meta = game.json("downloads/rock/rock.obj.meta");
    assert_eq!([&meta["license"], &meta["author"]], ["CC-BY-4.0", "A Carver"]);
    assert_has(
        game.read("CREDITS.md"),
        &["`downloads/rock` by A Carver, under CC-BY-4.0", "/rock.obj`"],
    );

    let restricted = server.order(
        "rock.obj",
        json!({"license": "CC BY-NC 4.0", "folder": "props/nc", "create_entity": "Rock"}),
    );
    assert_has(
        &game.call("asset_download", restricted)["warnings"],
        &["non-commercial", "no `author`"],
    );
    assert_has(
        &game.call("game_build", json!({"dry_run": true}))["warnings"],
        &["props/nc/rock.obj", "non-commercial"],
    );
    game.set("PLAYCREW_ACCEPTED_LICENSES", "Another; studio eula");
    let accepted =
        server.order("rock.obj", json!({"license": "Studio EULA", "folder": "props/bought"}));
    (0..2).for_each(|_| _ = game.call("asset_download", accepted.clone()));
    assert_eq!(game.read("CREDITS.md").lines().filter(|it| it.starts_with("- ")).count(), 3);
}

#[test]
fn an_authors_name_stays_text() {
    let server = Server::with(Vec::new());
    let game = server.game();
    game.write("CREDITS.md", "\u{feff}# Thanks\r\n\r\nTo everyone.\r\n");
    let markup = "![x](y)\n\n# <img src=x> `*";
    game.call(
        "asset_download",
        server.order(
            "rock.obj",
            json!({"author": markup, "attribution": markup, "source_page": "`\n<b>"}),
        ),
    );
    let plain = r"!\[x\](y)  # \<img src=x> \`\*";
    assert_eq!(
        game.read("CREDITS.md"),
        format!(
            "# Thanks\n\nTo everyone.\n\n- `downloads/rock` by {plain}, under CC0, from `<b>`. {plain}\n"
        )
    );
    assert_eq!(game.json("downloads/rock/rock.obj.meta")["author"], markup);
}

#[test]
fn a_zip_gives_only_its_assets_and_a_model_gets_its_companions() {
    let model = format!("mtllib look.mtl\nusemtl red\n{TRIANGLE}");
    let entries: [(&str, &[u8]); 7] = [
        ("Kit\\rock.obj", TRIANGLE.as_bytes()),
        ("Kit/hum.ogg", b"OggS"),
        ("Kit/evil.wander", b"on tick end"),
        ("Kit/Run me: now?.exe", b"MZ"),
        ("License.txt", b"Free"),
        (".git/x.png", b""),
        ("Kit/link.png -> /etc/hostname", b""),
    ];
    let server = Server::with(vec![
        ("My%20K%C3%AFt.zip", zip_of(&entries)),
        ("get?id=3", model.into()),
        ("look", "newmtl red\nKd 1 0 0\n".into()),
    ]);
    let game = server.game();
    let got = game.call("asset_download", server.order("My Kït.zip", json!({})));
    assert_eq!(
        got["files"],
        json!([
            "downloads/My Kït/Kit/rock.obj",
            "downloads/My Kït/Kit/hum.ogg",
            "downloads/My Kït/License.txt"
        ])
    );
    assert_eq!((got["skipped"].as_array().unwrap().len(), &got["triangles"]), (4, &json!(1)));
    assert_eq!(game.json("downloads/My Kït/Kit/hum.ogg.meta")["license"], "CC0");

    assert_has(game.refused("asset_download", server.order("get?id=3", json!({}))), &["`name`"]);
    let more = json!({"name": "red.obj", "include": {"look.mtl": format!("http://{}/to//look", server.host)}});
    assert_eq!(game.call("asset_download", server.order("get?id=3", more))["warnings"], Json::Null);
    assert_has(game.read("downloads/red/look.mtl"), &["Kd 1 0 0"]);
    assert!(!(game.read("CREDITS.md") + &game.read("downloads/red/red.obj.meta")).contains("id=3"));
    let relabelled = server.order("get?id=3", json!({"name": "red.obj", "license": "MIT"}));
    assert_has(game.refused("asset_download", relabelled), &["under CC0"]);
}

#[test]
fn a_download_that_fails_leaves_nothing_behind() {
    let good = ("rock.obj", TRIANGLE.as_bytes());
    let bomb = zip_of(&[good, ("flat.png", &vec![0; 40 << 20])]);
    let mut liar = bomb.clone();
    let stated = (40u32 << 20).to_le_bytes();
    for at in Vec::from_iter((0..liar.len() - 4).filter(|at| liar[*at..*at + 4] == stated)) {
        liar[at..at + 4].copy_from_slice(&9u32.to_le_bytes());
    }
    let server = Server::with(vec![
        ("up.zip", zip_of(&[good, ("../../agents/a.png", b"")])),
        ("root.zip", zip_of(&[good, ("/a.png", b"")])),
        ("twice.zip", zip_of(&[good, ("ROCK.obj", b"")])),
        ("short.zip", bomb[..200].into()),
        ("bomb.zip", bomb),
        ("liar.zip", liar),
        ("page.wav", "<html>Sign in</html>".into()),
        ("junk.glb", "junk".into()),
        ("run.wander", "on tick end".into()),
    ]);
    let mut game = server.game();
    game.write("taken/rock.obj", "another");
    let (before, missing) = (game.files(), format!("http://{}/gone", server.host));
    let cases = [
        ("up.zip", json!({}), "outside its folder"),
        ("root.zip", json!({}), "outside its folder"),
        ("twice.zip", json!({}), "same name"),
        ("short.zip", json!({}), "cannot be read"),
        ("bomb.zip", json!({}), "unpacks to over"),
        ("liar.zip", json!({}), "the zip"),
        ("huge.obj", json!({}), "over 300 MiB"),
        ("endless.obj", json!({}), "over 300 MiB"),
        ("broken.obj", json!({}), "connection failed"),
        ("cut.obj", json!({}), "connection failed"),
        ("circle.obj", json!({}), "redirects over 5"),
        ("gone.obj", json!({}), "status 404"),
        ("page.wav", json!({}), "a web page"),
        ("junk.glb", json!({}), "nothing was kept"),
        ("run.wander", json!({}), "is not a model"),
        ("rock.obj", json!({"include": {"a.bin": missing}}), "status 404"),
        ("rock.obj", json!({"include": {"../a.bin": missing}}), "inside the project"),
        ("rock.obj", json!({"folder": "studio/x"}), "may not be written"),
        ("rock.obj", json!({"folder": "../x"}), "inside the project"),
        ("rock.obj", json!({"folder": "taken"}), "there already"),
        ("rock.obj", json!({"url": "file:///rock.obj"}), "http(s)"),
    ];
    for (path, more, why) in cases {
        assert_has(game.refused("asset_download", server.order(path, more)), &[why]);
        assert!(game.files() == before && !game.root().join("downloads").exists(), "{path}");
    }
    game.set("PLAYCREW_DOWNLOAD_SECONDS", 1);
    assert_has(
        game.refused("asset_download", server.order("trickle.obj", json!({}))),
        &["over 1 s"],
    );
    assert!(game.files() == before);
}

#[test]
fn loopback_is_refused_unless_allowed_and_also_after_a_redirect() {
    let [allowed, other] = [(); 2].map(|()| Server::with(Vec::new()));
    let game = allowed.game();
    let by_name = other.host.replace("127.0.0.1", "localhost");
    for url in [
        format!("http://{}", other.host),
        format!("http://{by_name}"),
        format!("http://{}/to/http://{}", allowed.host, other.host),
    ] {
        let refusal = game
            .refused("asset_download", json!({"url": format!("{url}/rock.obj"), "license": "CC0"}));
        assert_has(refusal, &["permission_denied", "loopback", "PLAYCREW_ALLOWED_HOSTS"]);
    }
    assert_eq!((allowed.asked(), other.asked()), (1, 0));
}
