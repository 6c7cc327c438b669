//! The records of a `.vox` file: models, palette, scene nodes and layers. Voxels stay in place.

use std::array;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::transform::Transform;
use crate::Fault;
use crate::limits::SCENE_NODES;

pub struct File {
    pub models: Vec<Model>,
    /// For the colour indices from 1 to 255.
    pub colors: [[u8; 3]; 255],
    /// By id, each with whether it is hidden.
    pub nodes: HashMap<i32, (Node, bool)>,
    pub hidden_layers: HashSet<i32>,
    /// Whether the models are frames, in a file too old to have nodes.
    pub animated: bool,
}

pub struct Model {
    pub size: [i32; 3],
    /// Where its x, y, z and colour bytes are in the file.
    pub voxels: Range<usize>,
    /// The lowest and highest coordinates of any voxel.
    pub corners: [[u8; 3]; 2],
}

/// A node of the scene, as it is in the first frame.
pub enum Node {
    Transform { child: i32, layer: i32, transform: Transform },
    Group(Vec<i32>),
    Shape(usize),
}

impl File {
    pub fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        let mut input = Input(bytes);
        input.take(8)?;
        let (b"MAIN", _, children) = input.record()? else {
            return Err(Fault::Malformed("it doesn't start with a MAIN record"));
        };
        // Some exporters leave the length of MAIN's children at zero.
        if children > 0 {
            input = Input(input.take(children)?);
        }
        let (models, nodes, hidden_layers) = Default::default();
        let mut file =
            Self { models, colors: default_colors(), nodes, hidden_layers, animated: false };
        let mut size = None;
        while !input.0.is_empty() {
            let (kind, mut content, _) = input.record()?;
            match kind {
                b"SIZE" => size = Some([content.int()?, content.int()?, content.int()?]),
                b"XYZI" => {
                    let size = size.take().ok_or(Fault::Malformed("a model has no size"))?;
                    let count = content.length()?;
                    file.models.push(Model::new(
                        size,
                        content.take(count.saturating_mul(4))?,
                        bytes,
                    ));
                }
                b"RGBA" => {
                    let (colors, _) = content.take(255 * 4)?.as_chunks::<4>();
                    file.colors =
                        array::from_fn(|index| array::from_fn(|channel| colors[index][channel]));
                }
                b"nTRN" | b"nGRP" | b"nSHP" => {
                    let (id, hidden) = (content.int()?, content.attributes()?.hidden);
                    file.nodes.insert(id, (Node::parse(kind, content)?, hidden));
                }
                b"LAYR" => {
                    let (id, hidden) = (content.int()?, content.attributes()?.hidden);
                    file.hidden_layers.extend(hidden.then_some(id));
                }
                b"PACK" => file.animated = true,
                _ => {}
            }
            if file.models.len().max(file.nodes.len()).max(file.hidden_layers.len()) > SCENE_NODES {
                return Err(Fault::TooMany(SCENE_NODES as u64, "models or scene nodes"));
            }
        }
        if file.models.is_empty() {
            return Err(Fault::Malformed("it holds no model"));
        }
        Ok(file)
    }
}

impl Model {
    fn new(size: [i32; 3], voxels: &[u8], file: &[u8]) -> Self {
        let (mut low, mut high) = ([u8::MAX; 3], [0; 3]);
        for voxel in voxels.as_chunks::<4>().0 {
            low = array::from_fn(|axis| low[axis].min(voxel[axis]));
            high = array::from_fn(|axis| high[axis].max(voxel[axis]));
        }
        let start = voxels.as_ptr().addr() - file.as_ptr().addr();
        Self { size, voxels: start..start + voxels.len(), corners: [low, high] }
    }
}

impl Node {
    fn parse(kind: &[u8; 4], mut content: Input<'_>) -> Result<Self, Fault> {
        match kind {
            b"nTRN" => {
                let [child, _, layer] = [content.int()?, content.int()?, content.int()?];
                let frame = content.first_frame(|_| Ok(()))?.map(|((), frame)| frame);
                let Attributes { rotation, shift, .. } = frame.unwrap_or_default();
                let transform = Transform::new(rotation.unwrap_or(Transform::UNTURNED), shift)
                    .ok_or(Fault::Malformed("a node's rotation isn't one"))?;
                Ok(Self::Transform { child, layer, transform })
            }
            b"nGRP" => (0..content.length()?)
                .map(|_| content.int())
                .collect::<Result<_, _>>()
                .map(Self::Group),
            _ => Ok(match content.first_frame(Input::length)? {
                Some((model, _)) => Self::Shape(model),
                None => Self::Group(Vec::new()),
            }),
        }
    }
}

/// The entries of a dictionary that matter here.
#[derive(Default)]
struct Attributes {
    hidden: bool,
    frame: i32,
    rotation: Option<u8>,
    shift: [i32; 3],
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    /// A record's kind, its content, and the length of its children, which come next.
    fn record(&mut self) -> Result<(&'a [u8; 4], Self, usize), Fault> {
        let (kind, content, children) = (self.word()?, self.length()?, self.length()?);
        Ok((kind, Self(self.take(content)?), children))
    }

    /// The earliest of a list of frames, each of which is what `head` reads and a dictionary.
    fn first_frame<T>(
        &mut self,
        head: fn(&mut Self) -> Result<T, Fault>,
    ) -> Result<Option<(T, Attributes)>, Fault> {
        let mut first: Option<(T, Attributes)> = None;
        for _ in 0..self.length()? {
            let next = (head(self)?, self.attributes()?);
            if first.as_ref().is_none_or(|(_, first)| next.1.frame < first.frame) {
                first = Some(next);
            }
        }
        Ok(first)
    }

    fn attributes(&mut self) -> Result<Attributes, Fault> {
        let mut attributes = Attributes::default();
        for _ in 0..self.length()? {
            match (self.string()?, self.string()?) {
                (b"_hidden", value) => attributes.hidden = value == b"1",
                (b"_f", value) => [attributes.frame] = numbers(value)?,
                (b"_r", value) => attributes.rotation = Some(numbers::<1>(value)?[0] as u8),
                (b"_t", value) => attributes.shift = numbers(value)?,
                _ => {}
            }
        }
        Ok(attributes)
    }

    fn string(&mut self) -> Result<&'a [u8], Fault> {
        let length = self.length()?;
        self.take(length)
    }

    fn length(&mut self) -> Result<usize, Fault> {
        Ok(self.int()? as u32 as usize)
    }

    fn int(&mut self) -> Result<i32, Fault> {
        self.word().map(|&word| i32::from_le_bytes(word))
    }

    fn word(&mut self) -> Result<&'a [u8; 4], Fault> {
        self.take(4)?.first_chunk().ok_or(Fault::Truncated)
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8], Fault> {
        self.0.split_off(..length).ok_or(Fault::Truncated)
    }
}

fn numbers<const N: usize>(text: &[u8]) -> Result<[i32; N], Fault> {
    let mut words = str::from_utf8(text).unwrap_or_default().split_ascii_whitespace();
    let mut numbers = [0; N];
    for number in &mut numbers {
        let word = words.next().and_then(|word| word.parse().ok());
        *number =
            word.ok_or(Fault::Malformed("a node's position, rotation or frame isn't a number"))?;
    }
    Ok(numbers)
}

/// The palette of a file that has none: a cube of six levels without its black, then ramps of red,
/// green, blue and grey in the ten levels between those.
fn default_colors() -> [[u8; 3]; 255] {
    const RAMP: [u8; 10] = [0xee, 0xdd, 0xbb, 0xaa, 0x88, 0x77, 0x55, 0x44, 0x22, 0x11];
    array::from_fn(|index| match index.checked_sub(215) {
        None => [36, 6, 1].map(|step| 0xff - 0x33 * (index / step % 6) as u8),
        Some(index) => [0, 1, 2].map(|channel| match index / 10 {
            ramp if ramp == channel || ramp == 3 => RAMP[index % 10],
            _ => 0,
        }),
    })
}
