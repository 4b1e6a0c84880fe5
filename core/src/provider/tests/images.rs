use std::io::Cursor;

use ::image::{DynamicImage, ImageFormat, Rgb, RgbImage, RgbaImage};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;

fn encoded(picture: impl Into<DynamicImage>, kind: ImageFormat) -> String {
    let mut bytes = Vec::new();
    picture.into().write_to(Cursor::new(&mut bytes), kind).unwrap();
    STANDARD.encode(bytes)
}

pub(super) fn png(width: u32, height: u32) -> String {
    encoded(RgbImage::new(width, height), ImageFormat::Png)
}

fn noise(side: u32) -> RgbImage {
    let mut random = fastrand::Rng::with_seed(1);
    RgbImage::from_fn(side, side, |_, _| Rgb([random.u8(..), random.u8(..), random.u8(..)]))
}

fn admit(format: Format, data: &str, max_bytes: usize) -> Result<Image, String> {
    SentImages::default().admit(format, &Json::of(data), max_bytes)
}

fn decoded(image: &Image) -> DynamicImage {
    ::image::load_from_memory(&STANDARD.decode(&*image.base64).unwrap()).unwrap()
}

#[test]
fn an_image_is_changed_only_where_its_provider_would_refuse_it() {
    let gif = encoded(RgbaImage::new(2, 2), ImageFormat::Gif);
    for (format, data, media_type, size, is_unchanged) in [
        (Format::Anthropic, png(2000, 10), "image/png", (2000, 10), true),
        (Format::Anthropic, png(10, 9000), "image/png", (2, 2000), false),
        (Format::OpenAi, png(10, 9000), "image/png", (10, 9000), true),
        (Format::Gemini, png(10, 9000), "image/png", (10, 9000), true),
        (Format::Anthropic, gif.clone(), "image/gif", (2, 2), true),
        (Format::Gemini, gif, "image/png", (2, 2), false),
    ] {
        let image = admit(format, &format!("data:image/jpeg;base64,{data}\n"), 1 << 20).unwrap();
        let seen = (image.media_type, (decoded(&image).width(), decoded(&image).height()), *image.base64 == data);
        assert_eq!(seen, (media_type, size, is_unchanged), "{format}");
    }
}

#[test]
fn too_many_bytes_cost_quality_first_and_size_last() {
    let data = encoded(noise(200), ImageFormat::Png);
    let (lossy, smaller) = (admit(Format::Mcp, &data, 60_000).unwrap(), admit(Format::Mcp, &data, 10_000).unwrap());
    assert_eq!((lossy.media_type, lossy.scaled), ("image/jpeg", None));
    assert!(smaller.scaled.is_some() && smaller.base64.len() <= 13_336, "{}", smaller.base64.len());
}

#[test]
fn a_clear_ground_turns_white() {
    let mut clear = DynamicImage::from(noise(100)).to_rgba8();
    clear.pixels_mut().for_each(|pixel| pixel[3] = 0);
    let image = admit(Format::Mcp, &encoded(clear, ImageFormat::Png), 10_000).unwrap();
    assert!(decoded(&image).to_rgb8().iter().all(|shade| *shade > 250));
}

#[test]
fn what_no_provider_takes_is_named_with_the_reason() {
    let whole = STANDARD.decode(encoded(noise(50), ImageFormat::Png)).unwrap();
    let photo = STANDARD.decode(encoded(noise(50), ImageFormat::Jpeg)).unwrap();
    let huge = b"GIF89a\xff\xff\xff\xff\0\0\0,\0\0\0\0\x01\0\x01\0\x80\0\0\0\xff\xff\xff\x02\x02D\x01\0;";
    for (data, expected) in [
        (STANDARD.encode(&whole[..whole.len() / 2]), "damaged"),
        (STANDARD.encode(&photo[..photo.len() / 2]), "damaged"),
        (STANDARD.encode(huge), "limit of 50000000"),
        (png(1, 1) + "!", "not base64"),
        (STANDARD.encode("<svg width='1' height='1'></svg>"), "not of a type"),
    ] {
        assert!(admit(Format::Anthropic, &data, 1 << 20).unwrap_err().contains(expected), "{expected}");
    }
    assert!(admit(Format::Anthropic, &STANDARD.encode(whole), 100).unwrap_err().contains("100 bytes"));
}

#[test]
fn a_chat_takes_no_more_images_than_one_request_may_hold() {
    let (mut sent, data) = (SentImages::default(), Json::of(&png(1, 1)));
    assert_eq!((0..120).filter(|_| sent.admit(Format::Anthropic, &data, 1000).is_ok()).count(), 100);
}
