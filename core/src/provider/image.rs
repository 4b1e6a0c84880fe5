//! Fitting an image to what its provider takes, now and later in the chat. Every request repeats the earlier images,
//! so one that is refused once fails the rest of the chat.

use std::io::Cursor;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};
use serde::{Deserialize, Serialize};

use super::Format;
use crate::Json;

const MB: usize = 1_000_000;
/// What a request keeps free of images.
const ROOM_FOR_TEXT: usize = 4 * MB;
/// Half of the room for images is kept in equal parts for this many, so that a few large ones leave no model blind.
const ASSURED_IMAGES: usize = 100;
/// Nothing can be made out in less.
const SMALLEST_ALLOWANCE: usize = 10_000;
/// Decoding takes up to eight bytes for each.
const MOST_PIXELS: u64 = 50_000_000;
/// The better way to scale takes sixteen more bytes for each.
const MOST_FILTERED_PIXELS: u64 = 15_000_000;
const JPEG_QUALITIES: [u8; 2] = [85, 60];
const MOST_TRIES: usize = 4;

/// Width and height, in pixels.
type Size = (u32, u32);

fn pixels((width, height): Size) -> u64 {
    u64::from(width) * u64::from(height)
}

/// What one provider takes.
struct Rules {
    longest_side: u32,
    most_pixels: u64,
    most_images: usize,
    request_bytes: usize,
    takes_gif: bool,
}

impl Rules {
    const NONE: Self = Self {
        longest_side: u32::MAX,
        most_pixels: u64::MAX,
        most_images: usize::MAX,
        request_bytes: usize::MAX,
        takes_gif: true,
    };

    fn of(format: Format) -> Self {
        match format {
            // Once a request has over 20 images, this side holds for all of them.
            Format::Anthropic => Self { longest_side: 2000, most_images: 100, request_bytes: 32 * MB, ..Self::NONE },
            // Within 30,000 patches of 32 by 32. A GIF may be animated, which is refused.
            Format::OpenAi | Format::OpenAiResponses => Self {
                most_pixels: 28_000_000,
                most_images: 500,
                request_bytes: 50 * MB,
                takes_gif: false,
                ..Self::NONE
            },
            Format::Gemini => Self { most_images: 3600, request_bytes: 20 * MB, takes_gif: false, ..Self::NONE },
            Format::Mcp | Format::None => Self::NONE,
        }
    }

    /// By how much each side must shrink. 1 if the size is taken as it is.
    fn scale_for(&self, size: Size) -> f64 {
        let by_side = f64::from(self.longest_side) / f64::from(size.0.max(size.1));
        by_side.min((self.most_pixels as f64 / pixels(size) as f64).sqrt()).min(1.0)
    }
}

/// The images that a chat's history holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SentImages {
    count: usize,
    bytes: usize,
}

/// An image that the format can carry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Image {
    /// Read from the bytes, whatever the server called it.
    pub media_type: &'static str,
    pub base64: Arc<str>,
    /// Its size as the server sent it and as the model gets it, if they differ.
    pub scaled: Option<(Size, Size)>,
}

impl Image {
    pub(super) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}

impl SentImages {
    /// Counts the image in, made smaller if need be. `data` is a JSON string of base64, and `Err` says why the image
    /// is left out. This can take a second.
    pub(crate) fn admit(&mut self, format: Format, data: &Json, max_bytes: usize) -> Result<Image, String> {
        if format == Format::None {
            return Err("this model takes no images".into());
        }
        let rules = Rules::of(format);
        let allowance =
            self.allowance(&rules).ok_or("this chat holds as many images as its provider takes")?.min(max_bytes);
        let bytes = data.base64().ok_or("its data is not base64")?;
        let (picture, kind) = decode(&bytes)?;
        let size = (picture.width(), picture.height());
        let scale = rules.scale_for(size);
        let is_taken = scale == 1.0 && bytes.len() <= allowance && (kind != ImageFormat::Gif || rules.takes_gif);
        let too_large = || format!("it cannot be made to fit in {allowance} bytes");
        let (bytes, kind, sent_size) = if is_taken {
            (bytes, kind, size)
        } else {
            shrink(&picture, kind, scale, allowance).ok_or_else(too_large)?
        };
        self.count += 1;
        self.bytes += bytes.len();
        let scaled = (sent_size != size).then_some((size, sent_size));
        Ok(Image { media_type: kind.to_mime_type(), base64: STANDARD.encode(bytes).into(), scaled })
    }

    /// The most bytes that the next image may have. `None` if there is no room for one.
    fn allowance(&self, rules: &Rules) -> Option<usize> {
        // Base64 makes four bytes of three.
        let room = (rules.request_bytes - ROOM_FOR_TEXT) / 4 * 3;
        let assured = ASSURED_IMAGES.saturating_sub(self.count + 1) * (room / 2 / ASSURED_IMAGES);
        let allowance = room.saturating_sub(self.bytes).saturating_sub(assured);
        (self.count < rules.most_images && allowance >= SMALLEST_ALLOWANCE).then_some(allowance)
    }
}

/// Even an image that needs no change is decoded, because a provider refuses one that is damaged.
fn decode(bytes: &[u8]) -> Result<(DynamicImage, ImageFormat), String> {
    let kind = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    let kind = kind.ok_or("its data is not of a type that this model takes")?;
    // The decoder fills in what a JPEG lacks, so a cut shows only in the missing end mark.
    if kind == ImageFormat::Jpeg && memchr::memmem::rfind(bytes, b"\xff\xd9").is_none() {
        return Err("its data is damaged".into());
    }
    let damaged = |_| "its data is damaged".to_owned();
    let mut header = ImageReader::with_format(Cursor::new(bytes), kind).into_decoder().map_err(damaged)?;
    if !(1..=MOST_PIXELS).contains(&pixels(header.dimensions())) {
        return Err(format!("it has no pixels, or more than the limit of {MOST_PIXELS}"));
    }
    let mut picture = image::load_from_memory_with_format(bytes, kind).map_err(damaged)?;
    header.orientation().into_iter().for_each(|orientation| picture.apply_orientation(orientation));
    Ok((picture, kind))
}

/// Gives up quality before size, since a model that clicks reads its coordinates off the image.
fn shrink(
    picture: &DynamicImage,
    kind: ImageFormat,
    mut scale: f64,
    allowance: usize,
) -> Option<(Vec<u8>, ImageFormat, Size)> {
    for attempt in 0..MOST_TRIES {
        let side = |length: u32| ((f64::from(length) * scale).round() as u32).max(1);
        let size = (side(picture.width()), side(picture.height()));
        let resized = (scale < 1.0).then(|| resize(picture, size));
        let resized = resized.as_ref().unwrap_or(picture);
        // A PNG that only had too many bytes would come out much the same.
        if attempt == 0 && kind != ImageFormat::Jpeg && (scale < 1.0 || kind == ImageFormat::Gif) {
            let mut png = Vec::new();
            if resized.write_to(Cursor::new(&mut png), ImageFormat::Png).is_ok() && png.len() <= allowance {
                return Some((png, ImageFormat::Png, size));
            }
        }
        let (opaque, mut jpeg) = (on_white(resized), Vec::new());
        for quality in &JPEG_QUALITIES[attempt.min(1)..] {
            jpeg.clear();
            opaque.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, *quality)).ok()?;
            if jpeg.len() <= allowance {
                return Some((jpeg, ImageFormat::Jpeg, size));
            }
        }
        // The bytes fall a little slower than the pixels do.
        scale *= 0.9 * (allowance as f64 / jpeg.len() as f64).sqrt();
    }
    None
}

fn resize(picture: &DynamicImage, (width, height): Size) -> DynamicImage {
    if pixels((picture.width(), picture.height())) > MOST_FILTERED_PIXELS {
        picture.thumbnail_exact(width, height)
    } else {
        picture.resize_exact(width, height, FilterType::Triangle)
    }
}

/// JPEG has no transparency, and dark lines on a clear ground would turn all black.
fn on_white(picture: &DynamicImage) -> RgbImage {
    let mut opaque = picture.to_rgb8();
    if picture.color().has_alpha() {
        let clear = picture.to_rgba8();
        for (pixel, source) in opaque.pixels_mut().zip(clear.pixels()).filter(|(_, source)| source[3] < u8::MAX) {
            let alpha = u16::from(source[3]);
            pixel.0 = pixel.0.map(|shade| ((u16::from(shade) * alpha) / 255 + 255 - alpha) as u8);
        }
    }
    opaque
}
