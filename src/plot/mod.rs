//! Figures. One description yields the picture and the table of what is plotted.
//!
//! All lengths are typographic points (1/72 inch), so text has its true size at any width.

mod axis;
mod canvas;
mod chart;
mod colour_scale;
mod figure;
mod font;
mod geology;
mod grid;
mod layer;
mod legend;
mod pdf;
mod picture;
mod raster;
mod theme;
mod ticks;
mod tree;

#[cfg(test)]
pub mod tests;

pub use axis::Axis;
pub use chart::{Chart, share_x, share_y};
pub use colour_scale::ColourScale;
pub use figure::Figure;
pub use font::{is_drawable, printable};
pub use layer::{Datum, Layer};
pub use theme::{Colour, Shape, Style};
pub use tree::{NodeMark, TreeDrawing};
