//! Fitting an image to what its provider takes, now and later in the chat. Every request repeats the earlier images,
//! so one that is refused once fails the rest of the chat.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::Format;
#[cfg(feature = "images")]
use super::picture::fit;
use crate::Json;

const MB: usize = 1_000_000;
/// What a request keeps free of images.
const ROOM_FOR_TEXT: usize = 4 * MB;
/// Half of the room for images is kept in equal parts for this many, so that a few large ones leave no model blind.
const ASSURED_IMAGES: usize = 100;
/// Nothing can be made out in less.
const SMALLEST_ALLOWANCE: usize = 10_000;

/// Width and height, in pixels.
pub(super) type Size = (u32, u32);

pub(super) fn pixels((width, height): Size) -> u64 {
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

/// An [`Image`] before it is put in base64.
pub(super) struct Fitted {
    pub bytes: Vec<u8>,
    pub media_type: &'static str,
    pub scaled: Option<(Size, Size)>,
}

/// Without a decoder there is no telling whether the provider would refuse an image, so none is sent.
#[cfg(not(feature = "images"))]
fn fit(_: Vec<u8>, _: usize, _: bool, _: impl Fn(Size) -> f64) -> Result<Fitted, String> {
    Err("this app cannot pass images on".into())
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
        let Fitted { bytes, media_type, scaled } =
            fit(bytes, allowance, rules.takes_gif, |size| rules.scale_for(size))?;
        self.count += 1;
        self.bytes += bytes.len();
        Ok(Image { media_type, base64: STANDARD.encode(bytes).into(), scaled })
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
