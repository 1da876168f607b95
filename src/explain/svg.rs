//! Lays a [`Drawing`] out as SVG, with one box for each class and one row for each node.

use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::format::RenderBackend;
use layout::core::geometry::Point;
use layout::core::style::{LineStyleKind, StyleAttr};
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use super::picture::{CHOSEN_COLOR, Class, Drawing, INSTRUCTION_COLOR, Mark};
use super::words::distinct;

/// The time of the layout grows with the cube of these, and nobody could read more.
const MOST_CLASSES: usize = 60;
const MOST_ARROWS: usize = 160;
const MOST_ROWS: usize = 12;

const FONT_SIZE: usize = 14;
const LETTER_WIDTH: f64 = 8.5;
const ROW_HEIGHT: f64 = 20.0;

fn look(line: &str, width: usize, fill: &str) -> StyleAttr {
    StyleAttr::new(
        Color::fast(line),
        width,
        Some(Color::fast(fill)),
        0,
        FONT_SIZE,
    )
}

/// The title, and then the nodes.
fn rows(class: &Class) -> Vec<(String, Mark)> {
    let mut rows = vec![(class.title.clone(), Mark::None)];
    let shown = class.rows.iter().take(MOST_ROWS);
    rows.extend(shown.map(|row| (row.text.clone(), row.mark)));
    if class.rows.len() > MOST_ROWS {
        let rest = class.rows.len() - MOST_ROWS;
        rows.push((format!("and {rest} more"), Mark::None));
    }
    rows
}

fn size(rows: &[(String, Mark)]) -> Point {
    let letters = rows.iter().map(|(text, _)| text.len()).max().unwrap_or(0);
    let width = (letters + 2) as f64 * LETTER_WIDTH;
    Point::new(width, rows.len() as f64 * ROW_HEIGHT)
}

/// The classes that are drawn: the chosen ones first, if not all fit.
fn shown(drawing: &Drawing) -> Vec<usize> {
    let mut shown: Vec<usize> = (0..drawing.classes.len()).collect();
    shown.sort_by_key(|&index| !drawing.classes[index].is_chosen());
    shown.truncate(MOST_CLASSES);
    shown.sort_unstable();
    shown
}

/// Each with its ends, as positions in `shown`. Those of the code come first.
fn arrows(drawing: &Drawing, shown: &[usize]) -> Vec<(Arrow, usize, usize)> {
    let [mut chosen, mut taken, mut offers, mut others] = [const { Vec::new() }; 4];
    for (from, class) in shown.iter().map(|&it| &drawing.classes[it]).enumerate() {
        let ends = |to: &usize| Some((from, shown.binary_search(to).ok()?));
        for (to, is_taken) in &class.offers {
            let list = if *is_taken { &mut taken } else { &mut offers };
            list.extend(ends(to));
        }
        for row in class.rows.iter().take(MOST_ROWS) {
            let list = match row.mark {
                Mark::None => &mut others,
                _ => &mut chosen,
            };
            list.extend(row.operands.iter().filter_map(ends));
        }
    }
    others.retain(|ends| !chosen.contains(ends));
    let kinds = [
        (chosen, look("black", 2, "white"), LineStyleKind::Normal),
        (taken, look("black", 2, "white"), LineStyleKind::Dashed),
        (offers, look("royalblue", 1, "white"), LineStyleKind::Dashed),
        (others, look("darkgray", 1, "white"), LineStyleKind::Normal),
    ];
    let mut arrows = Vec::new();
    for (list, look, line_style) in kinds {
        let arrow = Arrow {
            look,
            line_style,
            ..Arrow::simple("")
        };
        let ends = distinct(list).into_iter();
        arrows.extend(ends.map(|(from, to)| (arrow.clone(), from, to)));
    }
    arrows
}

pub fn draw(drawing: &Drawing) -> String {
    let shown = shown(drawing);
    let arrows = arrows(drawing, &shown);
    let mut legend = vec![
        (drawing.title.clone(), Mark::None),
        ("an instruction of the code".to_owned(), Mark::Instruction),
        ("a node that the code computes".to_owned(), Mark::Chosen),
        (
            "a dashed arrow leads to a refinement".to_owned(),
            Mark::None,
        ),
    ];
    let left_out = [
        (drawing.classes.len() - shown.len(), "classes"),
        (arrows.len().saturating_sub(MOST_ARROWS), "arrows"),
    ];
    for (count, what) in left_out.into_iter().filter(|(count, _)| *count > 0) {
        legend.push((
            format!("{count} more {what} are in the DOT form"),
            Mark::None,
        ));
    }
    let classes = shown.iter().map(|&index| rows(&drawing.classes[index]));
    let boxes: Vec<Vec<(String, Mark)>> = classes.chain([legend]).collect();

    let mut graph = VisualGraph::new(Orientation::TopToBottom);
    let mut add = |rows: &Vec<(String, Mark)>| {
        let (shape, look) = (ShapeKind::new_box(""), look("black", 1, "white"));
        graph.add_node(Element::create(
            shape,
            look,
            Orientation::TopToBottom,
            size(rows),
        ))
    };
    let handles: Vec<_> = boxes.iter().map(&mut add).collect();
    for (arrow, from, to) in arrows.into_iter().take(MOST_ARROWS) {
        graph.add_edge(arrow, handles[from], handles[to]);
    }
    let mut svg = SVGWriter::new();
    graph.do_it(false, false, false, &mut svg);

    for (rows, handle) in boxes.iter().zip(handles) {
        let (corner, size) = (graph.pos(handle).bbox(false).0, size(rows));
        for (index, (text, mark)) in rows.iter().enumerate() {
            let (fill, class) = match mark {
                Mark::None if index == 0 => ("gainsboro", "title"),
                Mark::None => ("white", "node"),
                Mark::Chosen => (CHOSEN_COLOR, "chosen"),
                Mark::Instruction => (INSTRUCTION_COLOR, "instruction"),
            };
            let look = look("gray", 1, fill);
            let corner = corner.add(Point::new(0.0, index as f64 * ROW_HEIGHT));
            let size = Point::new(size.x, ROW_HEIGHT);
            svg.draw_rect(corner, size, &look, Some(format!("class={class:?}")), None);
            svg.draw_text(
                corner.add(Point::new(size.x / 2.0, size.y * 0.65)),
                text,
                &look,
            );
        }
    }
    svg.finalize() + "\n"
}
