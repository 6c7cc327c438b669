//! Ties the session to the player and the picture.

use core::fmt::Display;

use voxhold_client_core::{Arena, Event, Op, Reply, Session, Subscription};
use voxhold_voxel::{AIR, ChunkPos, Effect, MaterialId, Pos, VoxelBox};

use crate::player::Player;
use crate::scene::Scene;
use crate::{Buttons, Frame, render};

/// What the player builds with. Every world has it.
const BUILDING_BLOCK: &str = "brick";

/// The state of play. It outlives connections.
pub struct Game {
    pub(crate) session: Session<Arena>,
    scene: &'static mut Scene,
    frame: &'static mut Frame,
    player: Option<Player>,
    view: Option<Subscription>,
    building_block: Option<MaterialId>,
    /// The buttons at the last step. An edit takes a new press.
    buttons: Buttons,
    unanswered: usize,
    /// Whether the frame is out of date.
    changed: bool,
    moving: bool,
}

impl Game {
    /// The voxel that the player's feet are in, once there is a world.
    pub fn feet(&self) -> Option<Pos> {
        self.player.as_ref().map(Player::feet)
    }

    /// Whether all of the view is here and drawn, and every request is answered.
    pub fn is_settled(&self) -> bool {
        self.session.is_connected()
            && self.session.ready().is_some()
            && self.unanswered == 0
            && !self.changed
    }

    pub(crate) fn new(
        session: Session<Arena>,
        scene: &'static mut Scene,
        frame: &'static mut Frame,
    ) -> Self {
        let (player, view, building_block, buttons) = Default::default();
        Self {
            session,
            scene,
            frame,
            player,
            view,
            building_block,
            buttons,
            unanswered: 0,
            changed: true,
            moving: false,
        }
    }

    pub(crate) fn handle_events(&mut self) {
        while let Some(event) = self.session.poll_event() {
            match event {
                Event::Connected { resumed: false } => {
                    self.player = self.session.world().map(|world| Player::new(world.spawn));
                    self.building_block = None;
                    self.unanswered += usize::from(self.session.lookup(BUILDING_BLOCK).is_ok());
                    self.invalidate(VoxelBox::WORLD);
                }
                Event::Loaded(chunks) | Event::Unloaded(chunks) | Event::Failed(chunks, _) => {
                    chunks.iter().for_each(|pos| self.invalidate(pos.voxels()));
                }
                Event::Changed(changes) => {
                    for (pos, effects) in changes.iter() {
                        effects.iter().for_each(|effect| self.invalidate(reach(pos, effect)));
                    }
                }
                Event::Predicted(pos) => self.invalidate(pos.voxels()),
                Event::Lagged => self.invalidate(VoxelBox::WORLD),
                Event::Ready(_) => self.session.save(),
                Event::Answered(_, answer) => {
                    self.unanswered -= 1;
                    if let Ok(Reply::Found(id)) = answer {
                        self.building_block = Some(id);
                    }
                }
                _ => {}
            }
            self.changed = true;
        }
    }

    /// Moves on by one step, and says whether there is something new to draw.
    pub(crate) fn step(&mut self, buttons: Buttons) -> bool {
        let before = core::mem::replace(&mut self.buttons, buttons);
        let Some(player) = &mut self.player else { return false };
        self.moving = player.step(&self.session, buttons);
        self.changed |= self.moving;

        let (dig, place) = (buttons.dig && !before.dig, buttons.place && !before.place);
        if let Some(hit) = (dig || place).then(|| player.target(&self.session)).flatten() {
            let free = Some(hit.at + hit.normal).filter(|&at| !player.body().contains(at));
            let change = if dig { Some((hit.at, AIR)) } else { free.zip(self.building_block) };
            let request =
                change.and_then(|(at, block)| self.session.edit(&[Op::set(at, block)]).ok());
            self.unanswered += usize::from(request.is_some());
        }

        // Only at the world's very edge is a view refused, and the last one then stays.
        let area = self.scene.bounds_around(player.feet()).into();
        match self.view {
            Some(view) => _ = self.session.resubscribe(view, area),
            None => self.view = self.session.subscribe(area).ok(),
        }
        self.handle_events();
        self.changed
    }

    /// Draws the world, with a notice over it.
    pub(crate) fn draw<T: Display>(&mut self, notice: &T) -> &Frame {
        if let Some(player) = &self.player {
            self.scene.follow(&self.session, player.feet());
            render::world(self.frame, self.scene, player, if self.moving { 2 } else { 1 });
        }
        render::overlay(
            self.frame,
            self.player.as_ref().map(Player::feet),
            &alloc::format!("{notice}"),
        );
        // A sharp frame follows once the player stands still.
        self.changed = core::mem::take(&mut self.moving);
        self.frame
    }

    fn invalidate(&mut self, area: VoxelBox) {
        self.scene.invalidate(area);
        self.player.iter_mut().for_each(|player| player.invalidate(area));
    }
}

fn reach(pos: ChunkPos, effect: Effect<'_>) -> VoxelBox {
    match effect {
        Effect::Set { cell, .. } => VoxelBox::at(pos.voxel(cell)),
        Effect::Fill { area, .. } => area.in_chunk(pos),
        Effect::Replace { .. } => pos.voxels(),
    }
}
