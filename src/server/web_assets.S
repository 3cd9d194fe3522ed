// The bundled web app, as strings that end in a zero byte. web_assets.cc and page.cc declare them.

.macro embed symbol, file
  .global \symbol
\symbol:
  .incbin "\file"
  .byte 0
.endm

.section .rodata
embed fleetprof_index_html, index.html
embed fleetprof_app_js, app.js
embed fleetprof_graphviz_js, graphviz.js
embed fleetprof_app_css, app.css
embed fleetprof_favicon_svg, favicon.svg
embed fleetprof_share_html, share.html

.section .note.GNU-stack, "", %progbits
