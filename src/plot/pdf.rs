//! SVG to PDF. Text becomes outlines, so the file needs no font.
//!
//! The crates that do this, svg2pdf and krilla, would each bring a second, older usvg.

use flate2::{Compression, write::ZlibEncoder};
use pdf_writer::types::LineJoinStyle;
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref};
use resvg::tiny_skia::{PathSegment, Point, Transform};
use resvg::usvg::{self, Group, Node, Opacity, Paint};
use std::io::Write;

/// Points in one of the SVG's pixels.
const POINTS_PER_PIXEL: f32 = 72.0 / 96.0;

/// Handles what a canvas can hold: paths and text in plain colours.
pub fn encode(tree: &usvg::Tree) -> std::io::Result<Vec<u8>> {
    let [width, height] =
        [tree.size().width(), tree.size().height()].map(|side| side * POINTS_PER_PIXEL);
    let mut page = Page {
        content: Content::new(),
        opacities: Vec::new(),
    };
    page.content.set_line_join(LineJoinStyle::BevelJoin);
    page.group(
        tree.root(),
        Transform::from_row(POINTS_PER_PIXEL, 0.0, 0.0, -POINTS_PER_PIXEL, 0.0, height),
    );
    let mut packed = ZlibEncoder::new(Vec::new(), Compression::default());
    packed.write_all(&page.content.finish())?;

    let [catalog, pages, sheet, stream] = [1, 2, 3, 4].map(Ref::new);
    let mut pdf = Pdf::new();
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([sheet]).count(1);
    let mut writer = pdf.page(sheet);
    writer
        .parent(pages)
        .media_box(Rect::new(0.0, 0.0, width, height))
        .contents(stream);
    let mut resources = writer.resources();
    let mut states = resources.ext_g_states();
    for (index, &opacity) in page.opacities.iter().enumerate() {
        let name = state_name(index);
        let mut state = states
            .insert(Name(name.as_bytes()))
            .start::<pdf_writer::writers::ExtGraphicsState>();
        state.stroking_alpha(opacity).non_stroking_alpha(opacity);
    }
    states.finish();
    resources.finish();
    writer.finish();
    pdf.stream(stream, &packed.finish()?)
        .filter(Filter::FlateDecode);
    Ok(pdf.finish())
}

fn state_name(index: usize) -> String {
    format!("A{index}")
}

struct Page {
    content: Content,
    /// PDF sets opacity through named states; these are in order of first use.
    opacities: Vec<f32>,
}

impl Page {
    fn group(&mut self, group: &Group, outer: Transform) {
        let transform = outer.pre_concat(group.transform());
        for node in group.children() {
            match node {
                Node::Group(group) => self.group(group, transform),
                Node::Text(text) => self.group(text.flattened(), transform),
                Node::Path(path) => self.path(path, transform),
                Node::Image(_) => {}
            }
        }
    }

    fn path(&mut self, path: &usvg::Path, transform: Transform) {
        if let Some(fill) = path.fill() {
            self.paint(fill.paint(), fill.opacity());
            self.outline(path, transform);
            self.content.fill_nonzero();
        }
        if let Some(stroke) = path.stroke() {
            let scale = transform.get_scale().0;
            self.paint(stroke.paint(), stroke.opacity());
            self.content.set_line_width(scale * stroke.width().get());
            self.content.set_dash_pattern(
                stroke
                    .dasharray()
                    .unwrap_or_default()
                    .iter()
                    .map(|dash| scale * dash),
                0.0,
            );
            self.outline(path, transform);
            self.content.stroke();
        }
    }

    fn paint(&mut self, paint: &Paint, opacity: Opacity) {
        if !self.opacities.contains(&opacity.get()) {
            self.opacities.push(opacity.get());
        }
        let state = self
            .opacities
            .iter()
            .take_while(|&&known| known != opacity.get())
            .count();
        self.content
            .set_parameters(Name(state_name(state).as_bytes()));
        if let Paint::Color(colour) = paint {
            let [red, green, blue] =
                [colour.red, colour.green, colour.blue].map(|part| f32::from(part) / 255.0);
            self.content
                .set_fill_rgb(red, green, blue)
                .set_stroke_rgb(red, green, blue);
        }
    }

    fn outline(&mut self, path: &usvg::Path, transform: Transform) {
        let place = |mut point: Point| {
            transform.map_point(&mut point);
            [point.x, point.y].map(|side| (side * 100.0).round() / 100.0)
        };
        let mut pen = Point::zero();
        for segment in path.data().segments() {
            let mut curve = |points: [Point; 3]| {
                let [[x1, y1], [x2, y2], [x, y]] = points.map(place);
                self.content.cubic_to(x1, y1, x2, y2, x, y);
                points[2]
            };
            pen = match segment {
                PathSegment::CubicTo(first, second, end) => curve([first, second, end]),
                PathSegment::QuadTo(control, end) => {
                    // PDF has only cubics; this one is the same curve.
                    let inner = |from: Point| {
                        Point::from_xy(
                            (from.x + 2.0 * control.x) / 3.0,
                            (from.y + 2.0 * control.y) / 3.0,
                        )
                    };
                    curve([inner(pen), inner(end), end])
                }
                PathSegment::MoveTo(end) => {
                    let [x, y] = place(end);
                    self.content.move_to(x, y);
                    end
                }
                PathSegment::LineTo(end) => {
                    let [x, y] = place(end);
                    self.content.line_to(x, y);
                    end
                }
                PathSegment::Close => {
                    self.content.close_path();
                    pen
                }
            };
        }
    }
}
