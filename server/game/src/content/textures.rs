//! Textures by name. Each is decoded here, so a client gets only sound files, of one kind.

use std::collections::BTreeMap;

use voxhold_rules::content::Texture;

use super::{ContentError, paint};

const LARGEST_SIDE: u32 = 1024;

pub struct Picture {
    texture: Texture,
    /// The mean of what isn't clear.
    color: [u8; 3],
}

/// In order of name.
pub struct Textures(Vec<Picture>);

impl Textures {
    /// The built-in pictures, under these from files.
    pub fn new(files: Vec<(String, Picture)>) -> Result<Self, ContentError> {
        let mut all: BTreeMap<_, _> =
            paint::all().map(|one| (one.texture.name.clone(), (None, one))).collect();
        for (path, picture) in files {
            if let Some((Some(other), _)) =
                all.insert(picture.texture.name.clone(), (Some(path.clone()), picture))
            {
                return Err(ContentError::new(path, "", format!("{other} has the same name")));
            }
        }
        Ok(Self(all.into_values().map(|(_, picture)| picture).collect()))
    }

    pub fn index(&self, name: &str) -> Option<u32> {
        self.0
            .binary_search_by(|picture| picture.texture.name.as_str().cmp(name))
            .ok()
            .map(|at| at as u32)
    }

    pub fn color(&self, index: u32) -> [u8; 3] {
        self.0[index as usize].color
    }

    pub fn into_list(self) -> Vec<Texture> {
        self.0.into_iter().map(|picture| picture.texture).collect()
    }
}

impl Picture {
    pub fn new(name: String, side: u16, pixels: &[[u8; 4]]) -> Self {
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, side.into(), side.into());
        encoder.set_color(png::ColorType::Rgba);
        let written = encoder
            .write_header()
            .and_then(|mut file| file.write_image_data(pixels.as_flattened()));
        written.expect("there is a pixel for each place");
        let weight: u64 = pixels.iter().map(|pixel| u64::from(pixel[3])).sum();
        let color = std::array::from_fn(|channel| {
            let weighed =
                pixels.iter().map(|pixel| u64::from(pixel[channel]) * u64::from(pixel[3]));
            (weighed.sum::<u64>() / weight.max(1)) as u8
        });
        Self { texture: Texture { name, side, png }, color }
    }
}

pub fn read(name: String, file: &[u8]) -> Result<Picture, String> {
    let unsound = |error| format!("it isn't a sound PNG file: {error}");
    let mut decoder = png::Decoder::new(std::io::Cursor::new(file));
    decoder.set_transformations(
        png::Transformations::normalize_to_color8() | png::Transformations::ALPHA,
    );
    let mut reader = decoder.read_info().map_err(unsound)?;
    let (width, height) = reader.info().size();
    if width != height || width > LARGEST_SIDE {
        return Err(format!(
            "it is {width}×{height}; a texture is square, and at most {LARGEST_SIDE} a side"
        ));
    }
    let (channels, count) = (reader.output_color_type().0.samples(), (width * height) as usize);
    let mut bytes = vec![0; count * channels];
    reader.next_frame(&mut bytes).map_err(unsound)?;
    let colors = bytes.chunks_exact(channels).map(|pixel| match *pixel {
        [red, green, blue, alpha] => [red, green, blue, alpha],
        _ => [pixel[0], pixel[0], pixel[0], pixel[channels - 1]],
    });
    Ok(Picture::new(name, width as u16, &colors.collect::<Vec<_>>()))
}
