//! Decodes, scales and encodes an image for `SentImages::admit`. It is all that the `images` feature adds.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};

use super::image::{Fitted, Size, pixels};

/// Decoding takes up to eight bytes for each.
const MOST_PIXELS: u64 = 50_000_000;
/// The better way to scale takes sixteen more bytes for each.
const MOST_FILTERED_PIXELS: u64 = 15_000_000;
const JPEG_QUALITIES: [u8; 2] = [85, 60];
const MOST_TRIES: usize = 4;

/// The image within `allowance` bytes, and shrunk by what `scale_for` gives for its size. `Err` says why it cannot be.
pub(super) fn fit(
    bytes: Vec<u8>,
    allowance: usize,
    takes_gif: bool,
    scale_for: impl Fn(Size) -> f64,
) -> Result<Fitted, String> {
    let (picture, kind) = decode(&bytes)?;
    let size = (picture.width(), picture.height());
    let scale = scale_for(size);
    if scale == 1.0 && bytes.len() <= allowance && (kind != ImageFormat::Gif || takes_gif) {
        return Ok(Fitted { bytes, media_type: kind.to_mime_type(), scaled: None });
    }
    let Some((bytes, kind, sent_size)) = shrink(&picture, kind, scale, allowance) else {
        return Err(format!("it cannot be made to fit in {allowance} bytes"));
    };
    Ok(Fitted { bytes, media_type: kind.to_mime_type(), scaled: (sent_size != size).then_some((size, sent_size)) })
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
    if let Ok(orientation) = header.orientation() {
        picture.apply_orientation(orientation);
    }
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
        let opaque = on_white(resized);
        let mut jpeg = Vec::new();
        // Only the first try is worth the better quality.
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
