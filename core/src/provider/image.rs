//! Decides whether an image may go to the model. One that a provider refuses would fail every later request.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use imagesize::ImageType;

use super::Format;
use crate::Json;

const LONGEST_SIDE_FOR_ANTHROPIC: usize = 8000;

/// An image that the format can carry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Image {
    /// Read from the bytes, whatever the server called it.
    pub media_type: &'static str,
    pub base64: String,
}

impl Image {
    /// `data` is a JSON string of base64. `Err` says why the image is left out.
    pub(super) fn read(format: Format, data: &Json, max_bytes: usize) -> Result<Self, String> {
        if format == Format::None {
            return Err("this model takes no images".into());
        }
        let too_large = || format!("it is over the limit of {max_bytes} bytes");
        // Twice the size allows for base64, line breaks and escapes.
        if data.as_str().len() / 2 > max_bytes.saturating_add(64) {
            return Err(too_large());
        }
        let bytes = data.base64().ok_or("its data is not base64")?;
        if bytes.len() > max_bytes {
            return Err(too_large());
        }
        let media_type = match imagesize::image_type(&bytes) {
            Ok(ImageType::Png) => "image/png",
            Ok(ImageType::Jpeg) => "image/jpeg",
            Ok(ImageType::Webp) => "image/webp",
            Ok(ImageType::Gif) if format != Format::Gemini => "image/gif",
            _ => return Err("its data is not of a type that this model takes".into()),
        };
        let size = imagesize::blob_size(&bytes).map_err(|_| "its data is damaged")?;
        if format == Format::Anthropic && size.width.max(size.height) > LONGEST_SIDE_FOR_ANTHROPIC {
            return Err(format!("a side is longer than {LONGEST_SIDE_FOR_ANTHROPIC} pixels"));
        }
        Ok(Self { media_type, base64: STANDARD.encode(bytes) })
    }

    pub(super) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}
