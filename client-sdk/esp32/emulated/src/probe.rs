//! Drives the SDK a call at a time, and measures it. TLS is outside every meter.
//!
//! | Line | Answer |
//! | --- | --- |
//! | `join` | `ok`, or why not |
//! | `view X0 Y0 Z0 X1 Y1 Z1` | The bytes that the view took to arrive |
//! | `set X Y Z ID` | `ok`, once the edit is confirmed |
//! | `await X Y Z VERSION` | `ok`, once that voxel's chunk is there |
//! | `save` | `ok` |
//! | `chunks` | For each: its position, a hash, 1 if reduced, and the instructions to decode it |
//! | `read X Y Z` | The block, whether it collides, the height of the ground and a number of quads |
//! | `usage` | The bytes of arena, session, heap and stack |

use core::ops::ControlFlow;

use rand_core::RngCore;
use semihosting::{print, println};
use static_cell::ConstStaticCell;
use voxhold_client_core::{
    Arena, ArenaOptions, BlockMesher, Config, Event, Lane, Op, Replica, Session, UNKNOWN,
};
use voxhold_esp32_app::tls::{Buffers, Link};
use voxhold_esp32_app::{ARENA_BYTES, Error, Invite};
use voxhold_voxel::codec::Layers;
use voxhold_voxel::{Filter, Grid, Pos, Ray, VoxelBox, Voxels, Window};

use crate::host::{self, Line, Random};
use crate::machine;
use crate::serial::Serial;

static ARENA: ConstStaticCell<[u8; ARENA_BYTES]> = ConstStaticCell::new([0; ARENA_BYTES]);

struct Probe {
    session: Session<Arena>,
    stack_bytes: usize,
    received_bytes: usize,
    unanswered: bool,
}

pub async fn run(invite: &Invite) -> ! {
    let (mut serial, mut random, mut buffers) = (Serial::default(), Random::new(), Buffers::new());
    let (mut probe, mut view) = (Probe::new(invite, &mut random), None);
    let mut line = Line::read();
    loop {
        assert_eq!(line.text(), "join");
        let mut link = match Link::open(&mut serial, invite, &mut random, &mut buffers).await {
            Ok(link) => link,
            Err(error) => {
                Serial::hang_up();
                println!("{error}");
                line = Line::read();
                continue;
            }
        };
        probe.call(Session::handle_connected);
        report(probe.exchange(&mut link, |probe| probe.session.is_connected()).await);
        loop {
            line = Line::read();
            let mut words = line.text().split(' ');
            let command = words.next();
            let mut number = || words.next().and_then(|word| word.parse().ok()).unwrap_or(0i64);
            let (at, rest) =
                (Pos::new(number(), number(), number()), [number(), number(), number()]);
            match command.unwrap_or_default() {
                "join" => break,
                "view" => {
                    let area = VoxelBox::new(at, rest.into()).into();
                    let which = probe.call(|session| match view {
                        Some(view) => session.resubscribe(view, area).map(|()| view),
                        None => session.subscribe(area),
                    });
                    (view, probe.received_bytes) = (which.ok(), 0);
                    let arrived =
                        probe.exchange(&mut link, |probe| probe.session.ready().is_some());
                    arrived.await.expect("the view arrives");
                    println!("{}", probe.received_bytes);
                }
                "set" => {
                    probe.unanswered =
                        probe.call(|it| it.edit(&[Op::set(at, rest[0] as u32)]).is_ok());
                    report(probe.exchange(&mut link, |probe| !probe.unanswered).await);
                }
                "await" => {
                    let version = |probe: &Probe| probe.session.replica().version(at.chunk());
                    report(
                        probe.exchange(&mut link, |it| version(it) >= Some(rest[0] as u64)).await,
                    );
                }
                "save" => {
                    probe.call(Session::save);
                    report(Ok(()));
                }
                "chunks" => probe.list(),
                "read" => probe.read(at),
                _ => {
                    let session = size_of::<Session<Arena>>();
                    println!(
                        "{ARENA_BYTES} {session} {} {}",
                        machine::heap_bytes(),
                        probe.stack_bytes
                    );
                }
            }
        }
    }
}

fn report(outcome: Result<(), Error>) {
    outcome.map_or_else(|error| println!("{error}"), |()| println!("ok"));
}

impl Probe {
    fn new(invite: &Invite, random: &mut Random) -> Self {
        let (mut nonce, mut session) = ([0; 12], None);
        random.fill_bytes(&mut nonce);
        let cost = machine::meter(&mut || {
            let options = ArenaOptions { pager: host::pager(), ..ArenaOptions::default() };
            let config = Config::new(&invite.world, &invite.token, nonce);
            session = Session::in_arena(config, ARENA.take(), options).ok();
        });
        let session = session.expect("the arena is large enough");
        Self { session, stack_bytes: cost.stack_bytes, received_bytes: 0, unanswered: false }
    }

    /// Makes a call of the SDK under the meter.
    fn call<T>(&mut self, call: impl FnOnce(&mut Session<Arena>) -> T) -> T {
        let (mut call, mut result) = (Some(call), None);
        let cost = machine::meter(&mut || result = call.take().map(|call| call(&mut self.session)));
        self.stack_bytes = self.stack_bytes.max(cost.stack_bytes);
        result.expect("the call was made")
    }

    async fn exchange(
        &mut self,
        link: &mut Link<'_, Serial>,
        done: impl Fn(&Self) -> bool,
    ) -> Result<(), Error> {
        loop {
            while let Some(event) = self.call(Session::poll_event) {
                self.unanswered &= !matches!(event, Event::Answered(_, Ok(_)));
            }
            if let Some(bytes) = self.call(Session::poll_transmit) {
                link.send(&bytes).await?;
            }
            if done(self) {
                return Ok(());
            }
            let bytes = loop {
                match link.poll().await? {
                    Some(bytes) => break bytes,
                    None => machine::doze(10),
                }
            };
            self.received_bytes += bytes.len();
            self.call(|session| session.handle_bytes(Lane::Live, bytes))?;
        }
    }

    fn list(&self) {
        let (arena, mut layers) = (self.session.replica(), Layers::new());
        for (pos, ..) in arena.held() {
            let mut hash = 0u32;
            let scanned = self.session.scan(pos.voxels(), &mut |mut area, part| {
                area.max.x = area.min.x + 1;
                for start in area.iter() {
                    for (x, cell) in (0..32).zip(start.cell().index() as u32..) {
                        let id = part.get(Pos { x, ..start });
                        hash = hash.wrapping_add(
                            (id << 15 ^ cell)
                                .wrapping_mul(0x9e37_79b1)
                                .rotate_left(15)
                                .wrapping_pow(3),
                        );
                    }
                }
                ControlFlow::Continue(())
            });
            scanned.expect("a held chunk is sound");
            let packet = arena.snapshot(pos).and_then(|it| it.packets().next()).unwrap_or_default();
            let decoding = machine::meter(&mut || {
                let mut reader = layers.start(packet).expect("a held chunk is sound");
                while core::hint::black_box(reader.next_layer()).is_ok_and(|layer| layer.is_some())
                {
                }
            });
            let reduced = u8::from(arena.is_reduced(pos));
            print!("{} {} {} {hash} {reduced} {} ", pos.x, pos.y, pos.z, decoding.instructions);
        }
        println!();
    }

    fn read(&mut self, at: Pos) {
        let mut window = Window::over(5, UNKNOWN, [0; 125]).expect("it is a cube");
        let (mut mesher, mut quads) = (BlockMesher::<10>::new(), 0);
        let (mut cells, mut palette) = ([0; 32 << 10], [0; 256]);
        let mut grid = Grid::over([32; 3], 8, &mut cells).expect("the buffer is large enough");
        let block = self.call(|it| it.block(at)).expect("it is sound");
        self.call(|it| it.read_grid(at.chunk(), &mut grid, &mut palette)).expect("it fits");
        self.call(|it| window.follow(it, at, |id| id as u32)).expect("it is sound");
        let neighbours = self.call(|it| it.neighbours(at)).expect("it is sound");
        let in_grid = grid.get(at.cell().to_array()).map(|index| palette[usize::from(index)]);
        assert_eq!([window.get(at), in_grid, Some(neighbours[1][1][1])], [Some(block); 3]);

        let collides = self.call(|it| it.collides(VoxelBox::at(at))) == Ok(true);
        let ground = self.call(|it| {
            let ray = Ray::from_voxel(at, [0.5; 3], [0.0, -1.0, 0.0], 100.0).expect("it is a ray");
            it.cast(ray, Filter::NonZero).ok().flatten().map_or(i64::MIN, |hit| hit.at.y)
        });
        let min = Pos { y: ground.max(at.y - 100), ..at } - Pos::splat(4);
        self.call(|it| it.mesh(&mut mesher, min, Default::default(), |_| quads += 1))
            .expect("it is sound");
        println!("{block} {} {ground} {quads}", u8::from(collides));
    }
}
