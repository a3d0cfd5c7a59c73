//! Image files, decoded within the limit on their size.

use std::io::Cursor;

use image::{DynamicImage, ImageError, ImageReader, Limits};
use playcrew_project::{Code, Result};

const MAX_SIDE: u32 = 16_384;

pub fn decode(name: &str, bytes: &[u8]) -> Result<DynamicImage> {
    let mut limits = Limits::no_limits();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
    let mut reader =
        ImageReader::new(Cursor::new(bytes)).with_guessed_format().expect("memory can be read");
    reader.limits(limits);
    let unreadable = |why: String| {
        Code::InvalidFile
            .error(format!("the image {name} cannot be read: {why}"))
            .hint("save it again as PNG, JPEG or Radiance HDR")
    };
    match reader.decode() {
        Ok(image) if image.width() * image.height() > 0 => Ok(image),
        Ok(_) => Err(unreadable("it has no pixels".into())),
        Err(ImageError::Limits(_)) => Err(Code::TooLarge
            .error(format!("the image {name} is over {MAX_SIDE} pixels a side"))
            .hint("scale it down")),
        Err(cause) => Err(unreadable(cause.to_string())),
    }
}
