//! Chat and commands. Players, HTTP and the command line all come here.

use voxhold_rules::limits::LINE_CHARS;
use voxhold_rules::message::ToClient;
use voxhold_rules::motion::{Body, Terrain};
use voxhold_rules::{Mode, Stack};
use voxhold_voxel::{Pos, VoxelBox};
use voxhold_world::{Error, Op};

use crate::commit::Change;
use crate::{Game, Receipt, Rights, Role, conflict, limits};

/// Each command's name, what follows it, what it does, and whether it changes anything.
const COMMANDS: [(&str, &str, &str, bool); 6] = [
    ("help", "", "lists the commands that you may use", false),
    ("items", " [TEXT]", "lists the items, or those with TEXT in a name", false),
    ("players", "", "lists who is playing", false),
    ("give", " ITEM [COUNT] [PLAYER]", "gives an item, by name, alias or id", true),
    ("tp", " X,Y,Z [PLAYER]", "moves a player to a voxel", true),
    ("fill", " X0,Y0,Z0:X1,Y1,Z1 BLOCK", "fills a box, the maximum excluded", true),
];
/// Items that `/items` lists.
const LISTED_ITEMS: usize = 256;

/// Who typed a line.
#[derive(Clone, Copy)]
struct Speaker<'a> {
    rights: Rights,
    name: &'a str,
    seat: Option<usize>,
}

impl Game {
    /// Runs a command, or says a line without a `/` to every player, for somebody who isn't playing.
    pub fn console(&mut self, rights: Rights, name: &str, line: &str) -> Result<Receipt, Error> {
        let change = self.hear(Speaker { rights, name: &format!("[{name}]"), seat: None }, line)?;
        self.commit_for_receipt(change)
    }

    pub(crate) fn say(&mut self, seat: usize, line: &str) -> Result<Change, Error> {
        let (rights, name) = (self.player(seat).rights, &self.player(seat).name.clone());
        self.hear(Speaker { rights, name, seat: Some(seat) }, line)
    }

    fn hear(&mut self, speaker: Speaker<'_>, line: &str) -> Result<Change, Error> {
        let line = line.trim();
        limits::check("the line", line.chars().count(), "characters", LINE_CHARS)?;
        if line.is_empty() || line.contains(|letter: char| letter.is_control() && letter != '\t') {
            return Err(Error::Invalid("a line has some text, and no control characters".into()));
        }
        let Some(command) = line.strip_prefix('/') else {
            let chat = ToClient::Chat { from: speaker.name.into(), text: line.replace('\t', " ") };
            self.entities.audience.announce(&chat);
            return Ok(Change::default());
        };
        let (name, rest) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
        let found = COMMANDS.iter().find(|command| command.0.eq_ignore_ascii_case(name));
        let unknown = || Error::Invalid(format!("there is no command /{name}; try /help"));
        let &(name, arguments, _, changes) = found.ok_or_else(unknown)?;
        speaker.rights.check(self.role_for(changes))?;
        let usage = || Error::Invalid(format!("usage: /{name}{arguments}"));
        match name {
            "help" => {
                let usable = COMMANDS
                    .iter()
                    .filter(|command| speaker.rights.role >= self.role_for(command.3));
                let lines = usable
                    .map(|(name, arguments, about, _)| format!("/{name}{arguments}: {about}"));
                Ok(Change::saying(lines.collect::<Vec<_>>().join("\n")))
            }
            "items" => Ok(Change::saying(self.list_items(&rest.trim().to_lowercase()))),
            "players" if self.names.is_empty() => Ok(Change::saying("Nobody is playing.")),
            "players" => Ok(Change::saying(self.players().join(", "))),
            "give" => {
                let (item, rest) =
                    rest.trim().split_once(char::is_whitespace).unwrap_or((rest.trim(), ""));
                let ([count], player) = numbers(rest).unwrap_or(([1], rest.trim()));
                let count =
                    u16::try_from(count).ok().filter(|&count| count > 0 && !item.is_empty());
                let count = count.ok_or_else(usage)?;
                self.give(self.target(speaker, player, usage)?, item, count)
            }
            "tp" => {
                let (at, player) = numbers(rest).ok_or_else(usage)?;
                self.teleport(self.target(speaker, player, usage)?, at.into())
            }
            _ => {
                let given = numbers(rest).filter(|(_, block)| !block.is_empty());
                let ([x0, y0, z0, x1, y1, z1], block) = given.ok_or_else(usage)?;
                let area = VoxelBox::new(Pos::new(x0, y0, z0), Pos::new(x1, y1, z1));
                self.fill(speaker.rights.author, area, block)
            }
        }
    }

    fn role_for(&self, changes: bool) -> Role {
        match (changes, self.settings.mode) {
            (false, _) => Role::Viewer,
            (true, Mode::Creative) => Role::Builder,
            (true, Mode::Survival) => Role::Admin,
        }
    }

    /// The seat of the player that a command is about. Another token's takes an admin.
    fn target(
        &self,
        speaker: Speaker<'_>,
        name: &str,
        usage: impl Fn() -> Error,
    ) -> Result<usize, Error> {
        if name.is_empty() {
            let unnamed =
                || Error::Invalid(format!("name a player, as you aren't one; {}", usage()));
            return speaker.seat.ok_or_else(unnamed);
        } else if !name.starts_with(char::is_alphabetic) {
            return Err(usage());
        }
        let seat = self.seat_of(name)?;
        if self.player(seat).rights.author != speaker.rights.author {
            speaker.rights.check(Role::Admin)?;
        }
        Ok(seat)
    }

    fn list_items(&self, text: &str) -> String {
        let items = self.library.content().items.iter();
        let mut items = items
            .filter(|item| item.aliases.iter().chain([&item.name]).any(|name| name.contains(text)));
        let listed = items.by_ref().take(LISTED_ITEMS).map(|item| {
            let others = item.id.iter().map(u32::to_string).chain(item.aliases.iter().cloned());
            match others.collect::<Vec<_>>().join(", ") {
                others if others.is_empty() => item.name.clone(),
                others => format!("{} ({others})", item.name),
            }
        });
        match (listed.collect::<Vec<_>>().join(", "), items.count()) {
            (listed, _) if listed.is_empty() => format!("No item has {text:?} in its name."),
            (listed, 0) => listed,
            (listed, more) => format!("{listed} and {more} more; narrow it with /items TEXT"),
        }
    }

    fn give(&self, seat: usize, typed: &str, count: u16) -> Result<Change, Error> {
        let (content, player) = (self.library.content(), self.player(seat));
        let unknown = || Error::Invalid(format!("there is no item {typed:?}; try /items"));
        let (item, mut inventory) =
            (&content.find_item(typed).ok_or_else(unknown)?.name, player.inventory.clone());
        if let Some(left) = inventory.add(Stack::new(item, count), content) {
            return Err(conflict(format!(
                "{} has room for only {}",
                player.name,
                count - left.count
            )));
        }
        let said = Change::saying(format!("Gave {count} {item} to {}.", player.name));
        Ok(Change { inventory: Some((seat, inventory)), ..said })
    }

    fn teleport(&mut self, seat: usize, voxel: Pos) -> Result<Change, Error> {
        self.voxels.check_exists(voxel)?;
        let to = self.voxels.topology().floor(voxel);
        self.check_room(to, Some(self.player(seat).handle))?;
        self.player_mut(seat).body = Body::at(to);
        self.follow_body(seat);
        self.report_body(seat);
        Ok(Change::saying(format!("Moved {} to {voxel}.", self.player(seat).name)))
    }

    fn fill(&self, author: u32, area: VoxelBox, typed: &str) -> Result<Change, Error> {
        self.world.check_inside(area)?;
        let voxels = area.volume().try_into().unwrap_or(usize::MAX);
        limits::check("the box", voxels, "voxels", limits::FILL_VOXELS as usize)?;
        let (content, lower) = (self.library.content(), typed.to_lowercase());
        let known = content
            .blocks
            .iter()
            .find(|block| block.name == lower || block.aliases.contains(&lower));
        let name = known.map_or(typed, |block| &block.name);
        let ops = vec![Op::fill(area, self.material_id(name)?)];
        Ok(Change { author, ops, ..Change::saying(format!("Filled {area} with {name}.")) })
    }
}

/// So many whole numbers, apart by spaces, commas or colons, and the text after them.
fn numbers<const N: usize>(mut text: &str) -> Option<([i64; N], &str)> {
    let is_gap = |letter: char| letter.is_whitespace() || letter == ',' || letter == ':';
    let mut numbers = [0; N];
    for number in &mut numbers {
        text = text.trim_start_matches(is_gap);
        let (word, rest) = text.split_at(text.find(is_gap).unwrap_or(text.len()));
        (*number, text) = (word.parse().ok()?, rest);
    }
    Some((numbers, text.trim()))
}
