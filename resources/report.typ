// Everything that people typed comes in as JSON strings, which Typst never reads as markup.
#let report = json("report.json")
#let (muted, line-colour, tile) = (rgb("#5a6579"), rgb("#e0e4eb"), rgb("#eef1f5"))
#let severities = (low: "#64748b", medium: "#a16207", high: "#c2410c", critical: "#b91c1c")

#set document(title: report.title + " – inspection report")
#set text(
  font: ("Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans", "Liberation Sans", "Arial"),
  size: 9pt,
  fill: rgb("#172033"),
)
#set page(
  paper: "a4",
  margin: (x: 16mm, top: 16mm, bottom: 18mm),
  footer: context text(8pt, muted)[#report.title #h(1fr) #counter(page).display("1 / 1", both: true)],
)
#show heading: set block(above: 8mm, below: 4mm)

// A path has no spaces to break at.
#let breakable(value) = {
  show regex("[^\s]{30,}"): word => word.text.clusters().map(box).join()
  value
}
#let badge(severity) = if severity != "" {
  box(fill: rgb(severities.at(severity)), radius: 6pt, inset: (x: 6pt), outset: (y: 3pt),
    text(7.5pt, white, weight: "bold", upper(severity)))
}
#let listing(facts) = grid(
  columns: (16mm, 1fr), row-gutter: 5.5pt,
  ..facts.map(((name, value)) => (text(muted, name), breakable(value))).flatten(),
)
#let card(body) = block(
  width: 100%, stroke: 0.6pt + line-colour, radius: 5pt, inset: 3.5mm, spacing: 3mm,
  breakable: false, body,
)

#text(muted)[Inspection report · #report.made]
#block(above: 3mm, below: 7mm, text(22pt, weight: "bold", breakable(report.title)))
#grid(
  columns: (1fr,) * report.figures.len(), gutter: 3mm,
  ..report.figures.map(((name, count)) => card[
    #text(18pt, weight: "bold", count) \ #text(8.5pt, muted, name)
  ]),
)
#card(listing(report.facts))
#if report.tallies.len() > 0 {
  table(
    columns: (1fr, 26mm, 24mm, 24mm), align: (left, left, right, right), inset: 6pt,
    stroke: (_, y) => (bottom: 0.6pt + line-colour),
    table.header(..("Class", "Defect", "Confirmed", "Predicted").map(each => text(muted, each))),
    ..report.tallies.map(((name, severity, ..counts)) => (breakable(name), [#badge(severity)], ..counts)).flatten(),
  )
}
#for caveat in report.caveats { par(text(muted, caveat)) }

#if report.sections.len() == 0 [= Nothing to list]
#for (title, cards) in report.sections {
  heading(title)
  for each in cards {
    let picture = box(width: 100%, height: 50mm, fill: tile, radius: 3pt, clip: true,
      if each.item == none { align(center + horizon, text(muted)[No picture is left]) }
      else { image(each.item, width: 100%, height: 100%, fit: "contain") })
    let top = {
      text(11.5pt, weight: "bold")[#text(muted, "#" + str(each.number)) #h(2pt) #breakable(each.name)]
      h(6pt)
      badge(each.severity)
      block(above: 8pt, text(rgb(if each.confirmed { "#15803d" } else { "#b45309" }), each.verdict))
      if each.note != "" {
        block(stroke: (left: 2pt + line-colour), inset: (left: 6pt, y: 2pt), breakable(each.note))
      }
    }
    card(grid(columns: (66mm, 1fr), gutter: 5mm, picture, {
      if each.locator == none { top } else {
        grid(columns: (1fr, 27mm), gutter: 3mm, top,
          image(each.locator, width: 100%, height: 18mm, fit: "contain"))
      }
      block(above: 8pt, text(8pt, listing(each.facts)))
    }))
  }
}
