//! Queries and bulk edits give the same results over HTTP, QUIC, the replica and the command line.

use serde_json::json;
use voxhold_client::{Bulk, Capabilities, Client, Error, ErrorCode, Options};
use voxhold_voxel::{Answer, Clip, Filter, Pos, Query, QueryError, Shape, VoxelBox};

use crate::harness::{Folder, Server, wait_for};

async fn join(server: &Server) -> Client {
    let capabilities = Capabilities { max_frame_bytes: 1024, ..Capabilities::default() };
    let invite = server.endpoint["invite"].as_str().unwrap().parse().unwrap();
    Client::connect_with(invite, Options { capabilities, ..Options::default() }).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn server_and_replica_give_the_same_answers() {
    let folder = Folder::new();
    let server = folder.serve(&["--seed", "3"]);
    let client = join(&server).await;
    let (spawn, glass) = (client.world().spawn, client.material_id("glass").await.unwrap().into());
    let area = VoxelBox::at(spawn).grown(40);
    client.subscribe(area).unwrap();
    client.ready().await.unwrap();

    let (channel, filter) = (0, Filter::NonZero);
    let clip = Clip::new([2, 1, 1], vec![0, glass], vec![1, 0]).unwrap();
    let ops = [
        Bulk::Copy {
            channel,
            from: VoxelBox::at(spawn).grown(9),
            to: spawn + Pos::splat(12),
            filter,
        },
        Bulk::Paint {
            channel,
            shape: Shape::Sphere { centre: spawn, radius: 20 },
            filter,
            value: glass,
        },
        Bulk::Paste { channel, at: spawn - Pos::splat(33), clip, filter },
    ];
    let edited = client.edit_bulk(&ops).await.unwrap();
    assert!(edited.changed > 5000);

    let (filter, direction) = (Filter::Equal(glass), [0.1, -1.0, 0.2]);
    for query in [
        Query::Copy { area },
        Query::Any { area, filter },
        Query::Count { area, filter },
        Query::Histogram { area, filter: Filter::Any },
        Query::Hits { area, filter, limit: 60_000 },
        Query::Nearest { centre: spawn - Pos::splat(30), radius: 9, filter },
        Query::Ray { voxel: spawn, offset: [0.5, 9.0, 0.5], direction, reach: 30.0, filter },
    ] {
        let (remote, version) = client.query(0, query).await.unwrap();
        assert_eq!(version, edited.version);
        assert!(!matches!(remote, Answer::Any(false) | Answer::Nearest(None) | Answer::Ray(None)));
        let cells = |answer: Answer| match answer {
            Answer::Copy(clip) => Err(clip
                .cells()
                .iter()
                .map(|&cell| clip.palette()[cell as usize])
                .collect::<Vec<_>>()),
            other => Ok(other),
        };
        let (remote, local) =
            (cells(remote), || client.read(|session| query.run(&session.voxels(0))).map(cells));
        wait_for("the replica to agree", || {
            local().is_ok_and(|local| local == remote).then_some(())
        });
    }

    let far = Query::Count { area: VoxelBox::at(spawn).grown(1 << 30), filter };
    assert!(matches!(
        client.read(|session| far.run(&session.voxels(0))),
        Err(QueryError::Unknown(_))
    ));
    let (first, second) = tokio::join!(client.query(0, far), client.query(9, Query::Copy { area }));
    assert!(matches!(first, Err(Error::Refused(refusal)) if refusal.code == ErrorCode::TooLarge));
    assert!(matches!(second, Err(Error::Refused(refusal)) if refusal.code == ErrorCode::Invalid));
}

#[test]
fn commands_print_what_http_answers() {
    let (folder, scratch) = (Folder::new(), tempfile::tempdir().unwrap());
    let server = folder.serve(&["--generator", "void"]);
    let client = |line: &str| folder.json(&format!("client {line}").split(' ').collect::<Vec<_>>());
    assert_eq!(client("sphere -1,0,0 2 stone")["changed"], 33);
    assert_eq!(client("replace -9,1,-9:9,9,9 not=air sand")["changed"], 10);
    assert_eq!(client("copy -3,-2,-2:2,3,3 -40,0,0 --filter sand")["changed"], 10);

    let file = scratch.path().join("clip.json");
    std::fs::write(&file, format!("\u{feff}{}\r\n", client("query copy --box -3,-2,-2:2,3,3")))
        .unwrap();
    assert_eq!(client(&format!("paste {} -2,-70,-2", file.display()))["changed"], 33);

    let all = json!({"min": [-99, -99, -99], "max": [99, 99, 99]});
    for (line, query) in [
        ("any --box -99,-99,-99:99,99,99", json!({"any": all})),
        ("count --box -99,-99,-99:99,99,99", json!({"count": all})),
        ("histogram --box -99,-99,-99:99,99,99", json!({"histogram": all})),
        ("hits --box -99,-99,-99:99,99,99", json!({"hits": all})),
        (
            "nearest -30,0,0 --radius 50 --filter stone",
            json!({"nearest": {"centre": [-30, 0, 0], "radius": 50, "filter": {"equal": "stone"}}}),
        ),
        (
            "ray -0.5,-20,0.5 0,-1,0",
            json!({"ray": {"origin": [-0.5, -20, 0.5], "direction": [0, -1, 0]}}),
        ),
    ] {
        assert_eq!(
            client(&format!("query {line}")),
            server.api.post("/v1/worlds/main/query", query).ok(),
            "{line}"
        );
    }

    server
        .api
        .post("/v1/worlds", json!({"name": "lit", "channels": [{"name": "light", "bytes": 1}]}))
        .ok();
    assert_eq!(client("fill 0,0,0:2,2,2 14 --world lit --channel light")["changed"], 8);
    assert_eq!(client("get 1,1,1 --world lit --channel light")["value"], 14);
    assert_eq!(
        client("query count --box 0,0,0:9,9,9 --filter masked=6,6 --world lit --channel light")["count"],
        8
    );
}
